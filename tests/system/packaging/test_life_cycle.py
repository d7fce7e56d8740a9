# SPDX-License-Identifier: GPL-2.0-only
"""Install, remove and purge with apt, in a chroot of the guests' image."""

import re

import pytest
from packaging_support import dkms_modules, packaged

from lab import NodeSpec, images
from lab.image import apt_install

PACKAGES = "weft weft-dkms weft-rds-tools weft-tools"
MODULES = "rdma_rxe weft_conn rds rds_rdma rds_tcp svcrdma ib_umad dat ib_dat_provider kdapltest"

# The chroot runs on the host's kernel, so the guest's has to be named.
MODINFO = "modinfo -k $(ls /lib/modules) -F"


@pytest.fixture(scope="module")
def removed():
    return images.with_weft().derive("weft-removed", f"apt-get -qy remove {PACKAGES}")


def test_dkms_builds_modules_that_win_over_inbox():
    status, *lines = images.with_weft().run(
        f"dkms status weft; for name in {MODULES}; do "
        f"echo $({MODINFO} filename $name) $({MODINFO} version $name); done").stdout.splitlines()
    assert ": installed" in status
    for name, line in zip(MODULES.split(), lines, strict=True):
        assert f"/updates/dkms/{name}.ko" in line and line.endswith("-weft")


def test_dkms_signs_the_modules():
    signers = images.with_weft().run(f"{MODINFO} signer {MODULES}").stdout.splitlines()
    assert signers == ["DKMS module signing key"] * len(MODULES.split())


def test_dkms_keeps_the_symbol_versions():
    assert "dat_ia_open" in images.with_weft().run(
        "cat /var/lib/dkms/weft/kernel-*/module/Module.symvers").stdout


def test_a_socket_cannot_load_rds():
    aliases = images.with_weft().run("cat /lib/modules/*/modules.alias").stdout
    assert "rdma-link-rxe" in aliases and "net-pf-21 " not in aliases


@pytest.mark.full
def test_removal_brings_inbox_back(removed, new_lab):
    node, = new_lab([NodeSpec(stack=None, image=removed)]).nodes
    node.run("modprobe rdma_rxe && rdma link add rxe0 type rxe netdev eth0")
    assert node.loaded_stack() == "inbox"
    assert "PORT_ACTIVE" in node.run("ibv_devinfo -d rxe0").stdout
    assert 'RXE_NETDEVS="eth0"' in node.read("/etc/infiniband/openib.conf")


def test_purge_leaves_nothing(removed):
    find = ("find /etc /usr /var -not -path '/var/cache/*' \\( -iname '*weft*' -o -name '*openib*' "
            "-o -path /etc/infiniband -o -path '*/updates/*.ko*' \\)")
    before, after = removed.run(
        f"{find}; echo PURGE; dpkg --purge {PACKAGES} >&2; {find}").stdout.split("PURGE\n")
    assert "/etc/infiniband/openib.conf" in before
    assert set(after.split()) <= set(images.guest().run(find).stdout.split())


def without(option):
    """A script that takes an option from the kernel's configuration."""
    return (f"sed -i --follow-symlinks '/^CONFIG_{option}=/d' /lib/modules/*/build/.config "
            "/boot/config-*\n")


def install_dkms_package(option, then):
    package, = images.debs().glob("weft-dkms_*.deb")
    install = apt_install([f"./{package.name}"])
    return images.system().run(f"{without(option)}{install}\n{then}", files=[package]).output


def test_a_kernel_with_no_rdma_core_is_skipped():
    """Also by the hook that runs when such a kernel is installed after Weft."""
    output = install_dkms_package("INFINIBAND", """release=$(ls /lib/modules)
        dkms unbuild weft/$(ls /var/lib/dkms/weft | head -n 1) -k $release
        /etc/kernel/postinst.d/dkms $release
        ls /lib/modules/*/updates/*
        dpkg --purge weft-dkms""")
    assert "this kernel has no RDMA core" in output
    assert set(re.findall(r"^(\w+)\.ko", output, re.M)) == {"weft_none"}


@pytest.mark.full
def test_a_module_is_left_out_for_a_kernel_that_cannot_have_it():
    output = install_dkms_package("NFSD", "dkms status; ls /lib/modules/*/updates/*")
    assert "svcrdma is left out: this kernel lacks CONFIG_NFSD" in output
    assert ": installed" in output
    assert set(re.findall(r"^(\w+)\.ko", output, re.M)) == set(MODULES.split()) - {"svcrdma"}


@pytest.mark.full
def test_an_initramfs_that_holds_a_module_follows_the_packages():
    package, = packaged("deb", "modules", dkms_modules()).glob("*.deb")
    listing = "lsinitramfs /boot/initrd.img-* | grep rdma_rxe\n"
    make = "unset INITRD; echo rdma_rxe >>/etc/initramfs-tools/modules\n" \
           "update-initramfs -c -k $(ls /lib/modules) >&2\n"
    prebuilt = images.system().run(f"{make}dpkg -i {package.name} >&2\n{listing}"
                                   f"dpkg -P {package.name.split('_')[0]} >&2\n{listing}",
                                   files=[package])
    by_dkms = images.with_weft().run(f"{make}{listing}dpkg -P weft weft-dkms >&2\n{listing}")
    for result in prebuilt, by_dkms:
        ours, inbox = result.stdout.splitlines()
        assert "/updates/" in ours and "/kernel/" in inbox
