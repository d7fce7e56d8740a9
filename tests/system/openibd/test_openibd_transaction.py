# SPDX-License-Identifier: GPL-2.0-only
"""A run that fails, is killed, is only a dry one, or comes after an upgrade."""

import itertools

import pytest
from openibd_support import (CONF, LOADING, assert_carries_traffic, hook, identities, links,
                             load_inbox, openibd, openibd_within_10s, port_taken, unloadable,
                             upgraded)

from lab import nfs

EVERYTHING = 'RXE_NETDEVS="eth0 eth1"\nRDS_LOAD=yes\nDAPL_LOAD=yes\nSRP_LOAD=yes\n'
OURS = "ib_umad rdma_rxe weft_conn dat ib_dat_provider kdapltest svcrdma rds rds_rdma rds_tcp"
PUT_BACK = "the stack is back as it was"


def state(node):
    """Whose modules are loaded, among those that Weft has one of, and the links."""
    return node.run(f"""cd /sys/module
        for name in {OURS} rpcrdma; do
            [ ! -d $name ] || echo $name $(grep -s weft $name/version)
        done""").stdout, links(node)


def assert_rolls_back(node, complaint, action="start"):
    before = state(node)
    result = openibd(node, action, 1)
    assert complaint in result.stderr and PUT_BACK in result.stderr
    assert result.stdout.endswith("[FAILED]\n")
    assert state(node) == before


@pytest.mark.parametrize("module", [
    name if name == "rds_tcp" else pytest.param(name, marks=pytest.mark.full)
    for name in [*OURS.split(), "ib_uverbs", "rdma_cm", "rdma_ucm", "ib_srp"]])
def test_a_module_that_fails_leaves_a_stopped_stack_stopped(node, module):
    node.run("modprobe -r ib_srp rdma_ucm rdma_cm ib_uverbs")
    node.write(CONF, EVERYTHING)
    with unloadable(node, module):
        assert_rolls_back(node, "cannot load")
    node.run("modprobe -r ib_srp")


def test_a_first_link_that_fails(node):
    with port_taken(node):
        assert_rolls_back(node, "Address already in use")


def test_a_later_link_that_fails_leaves_the_running_ones_alone(started):
    before = identities(started)
    started.write(CONF, 'RXE_NETDEVS="eth0 late"\n')
    openibd(started, "start", 1)
    started.run("ip link add link eth0 name vlan type vlan id 7")
    started.write(CONF, 'RXE_NETDEVS="eth0 eth1 vlan"\nRDS_LOAD=yes\n')
    assert_rolls_back(started, "cannot create rxe2 on vlan")
    assert identities(started) == before
    started.run("ip link del vlan; test -e /run/openibd/netdevs/late")


@pytest.mark.parametrize("module", ["rdma_rxe", pytest.param("rds", marks=pytest.mark.full)])
def test_a_swap_that_fails_puts_inbox_back(node, module):
    load_inbox(node)
    node.run("modprobe sunrpc && insmod /lib/modules/*/kernel/net/sunrpc/xprtrdma/rpcrdma.ko*")
    node.write(CONF, "RXE_NETDEVS=eth0\nRDS_LOAD=yes\n")
    with unloadable(node, module):
        assert_rolls_back(node, f"cannot load {module}")
    assert_carries_traffic(node)


def test_a_restart_that_cannot_reload_falls_back_on_inbox(started):
    with unloadable(started, "rdma_rxe"):
        assert "inbox's rdma_rxe stands in" in openibd(started, "restart", 1).stderr
    assert (started.loaded_stack(), links(started)) == ("inbox", {"rxe0": "eth0"})


def killed_restart(node, call, count):
    """Each step is a clone, and is then waited for."""
    return node.run(f"strace -o /dev/null -e inject={call}:signal=KILL:when={count} "
                    "openibd restart", check=False).returncode != 0


def assert_recovers(node, action):
    assert "was interrupted" in openibd(node, action).stderr
    assert (node.loaded_stack(), links(node)) == ("weft", {"rxe0": "eth0", "mine": "eth1"})


def test_a_killed_restart_loses_no_link(started):
    started.run("rdma link add mine type rxe netdev eth1")
    assert killed_restart(started, "clone", 5) and links(started) == {}
    with unloadable(started, "svcrdma"):
        openibd(started, "start", 1)
    assert_recovers(started, "start")
    assert "was interrupted" not in openibd(started, "start").stderr


@pytest.mark.full
def test_a_restart_is_killed_at_each_step(started):
    started.run("rdma link add mine type rxe netdev eth1")
    for count in itertools.count(1):
        if not killed_restart(started, "clone", count):
            break
        assert_recovers(started, "start" if count % 2 else "restart")
    assert count > 10
    for count in range(1, 200, 13):
        if killed_restart(started, "wait4", count):
            assert_recovers(started, "start")


def test_a_dry_run_says_what_a_real_one_does(started):
    started.run("rdma link add mine type rxe netdev eth1")
    started.write(CONF, "RXE_NETDEVS=eth0\nRDS_LOAD=yes\n")
    hook(started, "pre-stop", "touch /tmp/log")
    before = state(started), identities(started), started.run("ls -lR /run/openibd").stdout
    assert openibd(started, "--dry-run restart").output.splitlines() == [
        f"Would {step}" for step in (
            "run /etc/infiniband/pre-stop-hook.sh", "delete rxe0 on eth0", "delete mine on eth1",
            "unload svcrdma", "unload weft_conn", "unload rdma_rxe", "unload ib_umad",
            "load ib_umad", "load rdma_rxe", "load svcrdma", "load rds", "load rds_rdma",
            "load rds_tcp", "create mine on eth1", "create rxe0 on eth0")]
    assert (state(started), identities(started),
            started.run("ls -lR /run/openibd").stdout) == before
    started.run("[ ! -e /tmp/log ]")

    started.write(CONF, "ALLOW_STOP=no\n")
    assert "Would" not in openibd(started, "-n stop", 1).output


def test_a_start_puts_no_new_module_on_an_old_one(started):
    started.write(CONF, "RXE_NETDEVS=eth0\nRDS_LOAD=yes\n")
    with upgraded(started, "weft_conn"):
        assert "would meet the old weft_conn" in openibd(started, "start", 1).stderr
        assert "beside the old weft_conn" in openibd(started, "force-start", 1).stderr
        assert started.loaded_rds() == {}


@pytest.mark.full
def test_a_restart_says_what_must_stop_first(node):
    node.write(CONF, "RXE_NETDEVS=eth0\nRDS_LOAD=yes\n")
    openibd(node, "start")
    nfs.export(node)
    nfs.start(node)
    before = identities(node)
    with upgraded(node, "weft_conn"):
        assert "stop nfs-server first" in openibd(node, "restart", 1).stderr
        assert identities(node) == before
        assert "rds stays loaded" in openibd_within_10s(node, "force-restart").output
        nfs.stop(node)
        assert openibd(node, "restart").output.endswith(LOADING)
        assert "restart" not in openibd(node, "status").stdout
