# SPDX-License-Identifier: GPL-2.0-only
"""A cluster of QEMU guests to load Weft's modules in. docs/lab.md is its manual.

    cluster    Lab: boots the nodes and owns everything below
    node       a guest: commands (job, channel), its stack, its health (console)
    ssh        logging in to nodes, and their Ansible inventory
    endpoint   what a guest has in common with a real machine; process is a job on the host
    network    namespaces and bridges; wire adds faults and captures
    qemu       the machine; firmware, initramfs and guest/ are how it starts
    images     what guests boot, made of kernels and of image layers, kept in cache
    tools      the programs of userspace/ and of the suites, for nodes without the packages
    nfs        an NFS server on a node, and mounts of it
    infiniband a soft fabric; topology describes one, and soft_port is a port with no guest
    dapl       kdapltest and Debian's dapltest
    manual     the blocks of code in the docs
    fixtures   the pytest plugin; coverage counts the lines that its tests run
    cli        what build.sh calls: demo, and playground for a lab that stays up
"""

from . import images, infiniband, kernels, nfs, process
from .cluster import Lab
from .endpoint import Endpoint, Stack
from .errors import CommandError, KernelError, LabError, LabTimeout
from .image import Image
from .job import Job, Result
from .node import Node, NodeSpec, specs_of

__all__ = ["CommandError", "Endpoint", "Image", "Job", "KernelError", "Lab", "LabError",
           "LabTimeout", "Node", "NodeSpec", "Result", "Stack", "images", "infiniband", "kernels",
           "nfs", "process", "specs_of"]
