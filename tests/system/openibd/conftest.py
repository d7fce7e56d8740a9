# SPDX-License-Identifier: GPL-2.0-only
import pytest

from lab import NodeSpec, images

RESET = """set -e
    rm -f /etc/infiniband/*-hook.sh /tmp/log
    echo RXE_NETDEVS=eth0 >/etc/infiniband/openib.conf
    for device in /sys/class/infiniband/*; do
        [ ! -e "$device/parent" ] || rdma link delete "${device##*/}"
    done
    for name in hello kdapltest ib_dat_provider dat rds_tcp rds_rdma rds rpcrdma svcrdma \
                weft_conn rdma_rxe ib_umad; do
        [ ! -d /sys/module/$name ] || rmmod $name
    done
    rm -rf /run/openibd
    ip link set eth1 up
"""


@pytest.fixture(scope="module")
def installed(module_lab):
    """One quick-booted node with the packages installed, and nothing started."""
    return module_lab([NodeSpec(stack=None, image=images.with_weft())])


@pytest.fixture
def node(installed):
    """That node with its stack stopped, and rxe0 on eth0 configured."""
    installed.kill_jobs()
    installed.nodes[0].wait_for(RESET)
    return installed.nodes[0]


@pytest.fixture
def started(node):
    node.run("openibd start")
    assert node.loaded_stack() == "weft"
    return node
