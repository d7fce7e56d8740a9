# SPDX-License-Identifier: GPL-2.0-only
"""RDS over TCP belongs to a network namespace, and ends with it."""

import pytest

from lab import kernels
from rds_socket import Info, Socket, Transport, packed
from rds_support import Fabric, deliver, exchange, fails, is_empty

VLAN = "ip link add link eth0 name inner type vlan id 7"


@pytest.fixture
def lab(rds_pair, kernel):
    """In the namespace "inner", each node has its usual address again, but on a VLAN."""
    if not kernels.get(kernel).has("kernel_socket_net"):
        pytest.skip("this kernel has sockets of its own in the first namespace alone")
    rds_pair.each(lambda node: node.run(f"""set -e
        ip netns add inner
        {VLAN}
        ip link set inner netns inner
        ip -n inner -batch - <<<'link set lo up
            link set inner up
            address add {node.addr}/24 dev inner
            address add 203.0.113.{node.number}/24 dev inner'"""))
    return rds_pair


def test_namespaces_are_apart_and_can_be_deleted(lab):
    fabric = Fabric(lab, Transport.TCP)
    inside = [fabric.process(node) for node in lab.nodes]
    for process in inside:
        process.enter_namespace("inner")
    outer = [fabric.socket(node, 4000) for node in lab.nodes]
    inner = [fabric.socket(process, 4000) for process in inside]
    exchange(*inner, [10_000])
    exchange(*outer, [5000])
    assert all(map(is_empty, inner + outer))

    with fails("EADDRNOTAVAIL"):
        Socket(outer[0].process).bind(("203.0.113.1", 0))
    private = [fabric.unbound(process).bind((f"203.0.113.{process.node.number}", 0))
               for process in inside]
    deliver(*private)
    for query in Info.CONNECTIONS, Info.SOCKETS, Info.TCP_SOCKETS:
        assert packed("203.0.113.1") in b"".join(private[0].info(query))
        assert packed("203.0.113.1") not in b"".join(outer[0].info(query))

    # Connections are up, and one still tries to connect. The VLAN's ID is free once all have gone.
    inner[0].send(b"never delivered", (fabric.nobody, 4000))
    fabric.end_processes()
    for node in lab.nodes:
        node.run("ip netns delete inner")
        node.wait_for(f"{VLAN} && ip link delete inner")
    exchange(*fabric.pair(), [1])
