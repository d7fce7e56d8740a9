# SPDX-License-Identifier: GPL-2.0-only
"""A kernel that must keep its own rxe, such as RHEL 7's, beside a current node."""

import pytest

from lab import NodeSpec, kernels
from rds_socket import Transport
from rds_support import SIZES, Fabric, exchange, is_empty, until
from rxe_counters import counter


@pytest.mark.full
def test_with_a_current_node(new_lab, kernel):
    """That rxe leaves a packet's pad out of its ICRC."""
    if "rxe" in kernels.get(kernel).components:
        pytest.skip("this kernel has Weft's rxe")
    lab = new_lab([NodeSpec(kernel, rds="weft"), NodeSpec(rds="weft")])
    fabric = Fabric(lab, Transport.TCP)
    exchange(*fabric.pair())

    fabric.transport = Transport.RDMA
    old, current = fabric.pair()
    exchange(old, current, [size for size in SIZES if size % 4 == 0])
    assert counter(current.node, "drop_icrc") == 0

    old.send(b"odd", current.name)
    until(lambda: counter(current.node, "drop_icrc") >= 3, "it and its repeats to be dropped")
    assert is_empty(current)
