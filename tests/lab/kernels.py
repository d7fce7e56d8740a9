# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that guests boot, each installed with its headers in an image of its own suite."""

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as once, cached_property
from pathlib import Path

from . import cache, host
from .errors import CommandError, LabError
from .image import Image, apt_install, bootstrap


@dataclass(frozen=True)
class Origin:
    suite: str
    flavour: str
    """What follows linux-image- and linux-headers- in the names of the metapackages."""
    backports: bool = False
    extras: tuple[str, ...] = ()
    """What a build needs, and the headers do not depend on."""


ORIGINS = {
    "5.10": Origin("bullseye", "amd64"),
    "6.1": Origin("bookworm", "amd64"),
    "6.12": Origin("bookworm", "6.12-amd64"),
    "7.x": Origin("trixie", "amd64", backports=True, extras=("binutils",)),
}
DEFAULT = "6.12"
DEBUG = "debug"
NAMES = [*ORIGINS, DEBUG]

SOURCE = host.TREE / "kernel"


@dataclass(frozen=True)
class Kernel:
    name: str
    image: Image
    """Has the kernel, its modules and its headers in its top layer."""

    @property
    def vmlinuz(self) -> Path:
        (path,) = self.image.changes.glob("boot/vmlinuz-*")
        return path

    @property
    def release(self) -> str:
        return self.vmlinuz.name.removeprefix("vmlinuz-")

    @property
    def modules(self) -> Path:
        """The kernel's own modules, as the host sees them."""
        merged = self.image.changes / "usr/lib/modules" / self.release
        return merged if merged.exists() else self.image.changes / "lib/modules" / self.release

    def build_modules(self, out: Path, source: Path = SOURCE,
                      variables: Sequence[str] = (), image: Image | None = None) -> str:
        """Build a folder like kernel/ in this kernel's chroot, and copy the modules to out.

        Objects stay in the cache, so a second build is incremental. Returns what make printed.
        """
        if not (source / "Makefile").exists():
            raise LabError(f"cannot build modules: {source} has no Makefile")
        make = ["make", f"-j{os.cpu_count()}", "-C", "/mnt/kernel", "OUT=/mnt/out",
                f"KDIR=/lib/modules/{self.release}/build", f"WEFT_VERSION={host.version()}",
                *variables]
        key = cache.digest([self.image.identity, str(source.resolve()), *variables])
        with cache.locked(f"modules/{self.name}-{key}") as objects:
            result = (image or self.image).run(shlex.join(make),
                                               mounts={"kernel": source, "out": objects})
            out.mkdir(parents=True, exist_ok=True)
            for product in [*objects.glob("*.ko"), *objects.glob("Module.symvers")]:
                shutil.copy(product, out)
        return result.output

    def weft_modules(self) -> Path:
        """The folder of this tree's modules, as they were when this process first asked."""
        outcome = self._weft_build
        if isinstance(outcome, CommandError):
            raise CommandError(*outcome.args)
        return outcome

    @cached_property
    def _weft_build(self) -> Path | CommandError:
        # A failure is remembered too, so that a suite does not repeat it for each test.
        try:
            return cache.entry(f"weft-modules/{self.name}",
                               [self.image.identity, host.version(), SOURCE],
                               f"building Weft's modules for {self.release}",
                               lambda out: self.build_modules(out, variables=["FAULTS=1"]))
        except CommandError as error:
            return error


def _from_archive(name: str) -> Image:
    origin = ORIGINS[name]
    packages = [f"linux-image-{origin.flavour}", f"linux-headers-{origin.flavour}", *origin.extras]
    script = apt_install(packages)
    if origin.backports:
        backports = f"{origin.suite}-backports"
        script = (f"sed -n 's/ {origin.suite} / {backports} /p' /etc/apt/sources.list"
                  " >/etc/apt/sources.list.d/backports.list\n"
                  + apt_install(["--target-release", backports, *packages]))
    return bootstrap(origin.suite).derive(f"kernel-{name}", script,
                                          doing=f"installing kernel {name} and its headers")


def _from_source() -> Image:
    tools = bootstrap(ORIGINS[DEFAULT].suite).install(
        "kernel-source",
        [f"linux-source-{DEFAULT}", *"bc bison flex gcc libc6-dev libelf-dev xz-utils".split()],
        doing="installing the kernel's source")
    return tools.derive("kernel-debug", "./build", sorted((host.HERE / "debug-kernel").iterdir()),
                        doing="compiling the debug kernel, once; this takes a while")


def peer_of(name: str) -> str:
    """The kernel of an inbox node that is to be the peer of a Weft node on this one."""
    # The inbox rxe of 5.10 frees a QP while its work is queued, which poisoned slabs turn into a
    # panic, and it sends no NAK for a bad key. The debug kernel is there for our code alone.
    return DEFAULT if name in ("5.10", DEBUG) else name


def validate(name: str) -> None:
    if name not in NAMES:
        raise LabError(f"there is no kernel {name!r}; choose one of {', '.join(NAMES)}")


@once
def get(name: str) -> Kernel:
    validate(name)
    return Kernel(name, _from_source() if name == DEBUG else _from_archive(name))
