# SPDX-License-Identifier: GPL-2.0-only
"""The unit and the maintainer scripts, under systemd. One test, because the boot is slow."""

import pytest
from openibd_support import assert_carries_traffic, identities, links

from lab import NodeSpec, images


@pytest.mark.full
def test_from_boot_to_removal(new_lab):
    lab = new_lab([NodeSpec(image=images.with_weft())], boot="system")
    node, = lab.nodes
    node.run("systemctl is-active openibd")
    assert links(node) == {"rxe0": "eth0"}
    before = node.run("systemctl show --value -p Before openibd").stdout.split()
    assert {"network.target", "remote-fs-pre.target"} <= set(before)
    assert "ordering cycle" not in node.run("journalctl -b _PID=1").stdout
    assert_carries_traffic(node)

    node.run("echo 'RXE_NETDEVS=\"eth0 late\"' >/tmp/late.conf")
    assert node.run("OPENIBD_CONFIG=/tmp/late.conf openibd start", check=False).returncode == 1
    for command in "ip link add late type veth", "ip link add early type veth && " \
                   "ip link set early name late":
        node.run(command)
        node.wait_for("rdma link | grep -q 'rxe1/1 .* netdev late'")
        node.run("ip link del late")
        node.wait_for("[ ! -e /sys/class/infiniband/rxe1 ]")

    node.run("systemctl stop openibd")
    assert node.loaded_stack() is None
    node.run("systemctl start openibd")
    assert (node.loaded_stack(), links(node)) == ("weft", {"rxe0": "eth0"})

    # To dpkg, installing a package over itself is an upgrade.
    running = identities(node)
    tools, = images.debs().glob("weft-tools_*.deb")
    node.run(["dpkg", "--no-triggers", "-i", lab.share(tools)], timeout=600)
    assert identities(node) == running
    node.run("grep -qx 'RXE_NETDEVS=\"eth0\"' /etc/infiniband/openib.conf")

    node.run("dpkg --no-triggers --remove weft weft-tools", timeout=600)
    assert node.loaded_stack() is None
