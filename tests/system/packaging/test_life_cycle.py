# SPDX-License-Identifier: GPL-2.0-only
"""Install, remove and purge with apt, in a chroot of the guests' image."""

import pytest

from lab import NodeSpec, images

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
