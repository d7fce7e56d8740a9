# SPDX-License-Identifier: GPL-2.0-only
"""The whole life of a node, by apt and by dnf, from signed repositories."""

import shutil

import pytest
from packaging_support import Apt, Dnf, commit_time, dkms_modules, packaged, publish

from bench.programs import rping
from lab import NodeSpec, cache, host, images, kernels
from lab.image import apt_install, bootstrap

pytestmark = pytest.mark.full

CONF = "/etc/infiniband/openib.conf"
CONFIGURE = f"\necho RXE_NETDEVS=eth0 >>{CONF}"
PATIENCE = 1800
LEFTOVERS = ("find /etc /usr /var/lib/dkms \\( -iname '*weft*' -o -name '*openib*' "
             "-o -path /etc/infiniband -o -path '*/updates/*.ko*' \\) "
             "-not -path '/etc/apt/*' -not -path '/etc/yum.repos.d/*'")


def bullseye():
    """With the kernel of its last point release, after which security updates brought others."""
    return bootstrap("bullseye").install(
        "system-bullseye",
        ["linux-image-amd64/bullseye", "linux-headers-amd64/bullseye", *images.SYSTEM_PACKAGES],
        images.SYSTEM_SETUP, doing="installing bullseye with an older kernel")


@pytest.mark.parametrize("manager, base, dkms, second", [
    (Apt(), images.system, "3.", "6.1"), (Apt("bullseye"), bullseye, "2.8", "5.10"),
    (Dnf(), images.system, "3.", "6.1")], ids=["apt", "apt-dkms2", "dnf"])
def test_install_a_second_kernel_and_purge(new_lab, manager, base, dkms, second):
    name = f"{manager.kind}-{manager.distribution}"
    repository = publish(name, manager.distribution, "file:///mnt/repo", manager.packages())
    start = manager.prepare(base())
    assert dkms in start.run("dkms --version").stdout

    installed = start.derive(f"life-{name}-installed", manager.subscribe("repo")
                             + manager.install("weft") + CONFIGURE, [repository])
    grown = installed.derive(f"life-{name}-grown",
                             apt_install(["linux-image-amd64", "linux-headers-amd64"]),
                             [repository])
    assert grown.run("dkms status").stdout.count(": installed") == 2

    node, = new_lab([NodeSpec(second, image=grown)], boot="system").nodes
    assert node.loaded_stack() == "weft"
    node.run("ulimit -l unlimited; weft-doctor")
    rping(node, node, node.addr, count=3)

    purged = grown.derive(f"life-{name}-purged", manager.purge, [repository])
    assert set(purged.run(LEFTOVERS).stdout.split()) <= {
        *start.run(LEFTOVERS).stdout.split(), *purged.run(
            "dpkg -L linux-headers-amd64 $(ls /usr/src | grep ^linux-headers)").stdout.split()}
    node, = new_lab([NodeSpec(second, stack=None, image=purged)]).nodes
    node.run("modprobe rdma_rxe && rdma link add rxe0 type rxe netdev eth0")
    assert node.loaded_stack() == "inbox"


@pytest.fixture(scope="module")
def previous():
    """The tree of the commit before, and its modules. A rebase gives several one time."""
    commit = commit_time() and host.run(["git", "-C", host.TREE, "rev-list", "-1",
                                         f"--min-age={commit_time() - 1}", "HEAD"]).strip()
    if not commit:
        pytest.skip("this tree has no history to upgrade from")

    def unpack(out):
        host.run(["git", "-C", host.TREE, "archive", "-o", out / "tar", commit])
        shutil.unpack_archive(out / "tar", out / "tree", "tar")
        kernels.get(kernels.DEFAULT).build_modules(out / "modules", out / "tree/kernel")

    out = cache.entry("previous", [commit], "building the previous commit", unpack)
    return out / "tree", out / "modules"


@pytest.mark.parametrize("manager", [Apt(), Dnf()], ids=["apt", "dnf"])
def test_an_upgrade_keeps_the_file_and_the_traffic(new_lab, previous, manager):
    tree, modules = previous
    kind, image = manager.kind, manager.prepare(images.system())
    old = [*manager.dependencies(image), packaged(kind, "previous", tree=tree),
           packaged(kind, "previous-modules", modules, tree=tree)]
    new = [manager.packages(), packaged(kind, "modules", dkms_modules())]
    lab = new_lab([NodeSpec(stack=None, image=image)], boot="system")
    node, = lab.nodes
    node.run("rm /etc/apt/sources.list")

    def offer(name, folders):
        """Each has a key of its own, and so a place of its own."""
        repository = publish(f"{kind}-{name}", manager.distribution, f"file:///lab/{name}",
                             *folders)
        shutil.copytree(repository, lab.shared / name)
        return f"set -e; export DEBIAN_FRONTEND=noninteractive\n{manager.subscribe(f'/lab/{name}')}"

    prebuilt = {"deb": "weft-modules-", "rpm": "kmod-weft-"}[kind] + "$(uname -r)"
    node.run(offer("old", old) + manager.install(f"weft {prebuilt}") + CONFIGURE, PATIENCE)
    node.run("[ ! -e /var/lib/dkms/weft ] && systemctl start openibd")
    assert node.loaded_stack() == "weft"

    before = node.read(CONF), node.run("ofed_info -l").stdout
    node.spawn(f"exec rping -s -a {node.addr}")
    node.wait_for("rdma resource show cm_id | grep -q 'LISTEN.*rping'")
    with node.spawn(f"exec nice -n 19 rping -c -V -a {node.addr}") as traffic:
        node.wait_for("rdma resource show qp | grep -q 'RTS.*rping'")
        node.run(offer("new", new) + manager.upgrade, PATIENCE)
        assert traffic.running and not traffic.output
    assert node.read(CONF) == before[0] and node.run("ofed_info -l").stdout != before[1]

    node.run("openibd force-restart && ulimit -l unlimited && weft-doctor")
    lab.kill_jobs()
    rping(node, node, node.addr, count=3)
    node.run(f"set -e; export DEBIAN_FRONTEND=noninteractive\n{manager.purge}", PATIENCE)
    assert node.loaded_stack() is None
    assert set(node.run(LEFTOVERS).stdout.split()) <= set(image.run(LEFTOVERS).stdout.split())
    node.run("modprobe rdma_rxe")
    assert node.loaded_stack() == "inbox"
