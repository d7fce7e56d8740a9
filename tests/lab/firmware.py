# SPDX-License-Identifier: GPL-2.0-only
"""UEFI with Secure Boot on, as a server has it: the firmware starts shim, and shim starts GRUB."""

import shutil
from pathlib import Path

from . import cache, kernels
from .image import bootstrap

PACKAGES = "grub-efi-amd64-signed ovmf shim-helpers-amd64-signed shim-signed"

UNPACK = f"""
cd /tmp
apt-get -q update
apt-get -q download {PACKAGES}
for package in *.deb; do dpkg-deb --extract "$package" .; done
cp usr/share/OVMF/OVMF_CODE_4M.secboot.fd /mnt/out/code
cp usr/share/OVMF/OVMF_VARS_4M.ms.fd /mnt/out/variables
boot=/mnt/out/partition/EFI/BOOT
install -D usr/lib/shim/shimx64.efi.signed $boot/BOOTX64.EFI
install usr/lib/shim/mmx64.efi.signed $boot/mmx64.efi
install usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed $boot/grubx64.efi
"""


class Firmware:
    """Lives in a folder, and so keeps its variables from one lab to the next."""

    def __init__(self, folder: Path) -> None:
        base = bootstrap("bookworm")
        files = cache.entry("firmware", [base.identity, UNPACK], "fetching UEFI firmware and shim",
                            lambda out: base.run(UNPACK, mounts={"out": out}))
        shutil.copytree(files, folder)
        self.folder = folder

    def set_kernel(self, kernel: kernels.Kernel, initramfs: Path, cmdline: str) -> None:
        partition = self.folder / "partition"
        shutil.copyfile(kernel.vmlinuz, partition / "vmlinuz")
        shutil.copyfile(initramfs, partition / "initrd")
        (partition / "EFI/BOOT/grub.cfg").write_text(
            f"linux /vmlinuz {cmdline}\ninitrd /initrd\nboot\n")
