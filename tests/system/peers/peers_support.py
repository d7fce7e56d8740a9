# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of other people's programs share."""

from lab import Image, images


def middleware_image() -> Image:
    """Only `test full` pays for installing these."""
    return images.guest().install("middleware", ["openmpi-bin", "python3-mpi4py"],
                                  doing="installing Open MPI")
