# SPDX-License-Identifier: GPL-2.0-only
"""SOFT_IB_SWITCH, ib_umad, and the switch's service."""

import pytest
from openibd_support import CONF, identities, openibd, openibd_within_10s

from lab import NodeSpec, images, infiniband
from lab.infiniband import SYSFS

LOAD_INBOX_UMAD = ("modprobe ib_core; "
                   "insmod /lib/modules/$(uname -r)/kernel/drivers/infiniband/core/ib_umad.ko*")


def test_the_soft_port_follows_the_file(installed, node):
    node.write(CONF, f"SOFT_IB_SWITCH={infiniband.ADDRESS}\n")
    node.run(LOAD_INBOX_UMAD)
    with infiniband.Switch(installed):
        openibd(node, "start")
        assert "weft" in node.read("/sys/module/ib_umad/version")
        assert int(node.read(f"{SYSFS}/node_guid").replace(":", ""), 16) == infiniband.guid(node)
        node.run("rdma link add mine type rxe_ib netdev eth1; "
                 "echo '[::1]:7' >/sys/class/infiniband/mine/switch")

        infiniband.start_opensm(node)
        infiniband.wait_for_state(node, "ACTIVE")
        assert (f"rxe_ib0    on eth0, ACTIVE, switch {infiniband.ADDRESS}:14791"
                in openibd(node, "status").stdout)
        assert "in use by opensm" in openibd(node, "restart", status=1).stderr

        before = identities(node)
        assert "ib_umad stays loaded" in openibd_within_10s(node, "force-restart").stdout
        assert all(index != before[name] for name, index in identities(node).items())
        assert node.read("/sys/class/infiniband/mine/switch") == "[::1]:7\n"
        infiniband.wait_for_state(node, "INIT")

    installed.kill_jobs()
    openibd(node, "stop")
    node.run("[ ! -d /sys/module/ib_umad ]")


@pytest.mark.full
def test_a_restart_does_not_wait_for_a_subnet_manager_that_has_stopped(installed, node):
    node.write(CONF, f"SOFT_IB_SWITCH={infiniband.ADDRESS}\n")
    with infiniband.Switch(installed):
        openibd(node, "start")
        with infiniband.start_opensm(node):
            infiniband.wait_for_state(node, "ACTIVE")
            infiniband.start_ipoib(node)
        openibd_within_10s(node, "restart")
        infiniband.wait_for_state(node, "INIT")

        node.run(f"echo >{SYSFS}/switch")
        openibd(node, "start")
        infiniband.wait_for_state(node, "INIT")
    node.run("rmmod ib_ipoib")


@pytest.mark.full
def test_the_switch_is_a_service_without_privileges(new_lab):
    node, = new_lab([NodeSpec(image=images.with_weft())], boot="system").nodes
    assert node.run("systemctl is-enabled weft-switchd", check=False).stdout == "disabled\n"
    node.run(f"systemctl start weft-switchd; echo SOFT_IB_SWITCH=127.0.0.1 >>{CONF}")
    openibd(node, "start")
    node.run(f"systemctl start opensm@{infiniband.guid(node):#x}")
    infiniband.wait_for_state(node, "ACTIVE")
    assert "Active" in node.run("weft-switchctl ports").stdout
    status = node.run("cat /proc/$(systemctl show -P MainPID weft-switchd)/status").stdout
    assert "Uid:\t0" not in status and f"CapEff:\t{0:016}" in status
