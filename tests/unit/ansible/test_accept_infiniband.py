# SPDX-License-Identifier: GPL-2.0-only
"""The checks that go by LID."""

import pytest
from fabric.plugin_utils import checks
from fabric.plugin_utils.perftest import OutputError

MODULES = dict.fromkeys(["rdma_rxe", "ib_umad"], "1.0.0-weft")


@pytest.fixture
def make_ib_node(make_node, make_port):
    def make(lid, **changes):
        ports = [make_port(), make_port("rxe_ib0", "203.0.113.1", link_layer="InfiniBand", lid=lid)]
        return make_node(**{"ports": ports, "modules": MODULES, **changes})
    return make


def test_they_use_the_infiniband_port_beside_a_roce_endpoint(make_ib_node):
    client, server = make_ib_node(3), make_ib_node(7)
    path, ping = (" ".join(command["argv"])
                  for command in checks.commands(client, server, "client", ["ib_path", "ibping"]))
    assert client["endpoint"]["device"] == "rxe0"
    assert path.startswith("saquery -C rxe_ib0 -P 1") and path.endswith("--src-to-dst 3:7")
    assert ping.endswith("-L 7")


def test_ipoib_gives_the_address(make_ib_node):
    assert make_ib_node(1, settings={"device": "rxe_ib0"})["endpoint"]["address"] == "203.0.113.1"


@pytest.mark.parametrize("changes, reason", [
    ({"settings": {"device": "rxe0"}}, "no active InfiniBand port"), ({"root": False}, "root"),
    ({"modules": {"rdma_rxe": "1.0.0-weft"}}, "UMAD_LOAD"), ({"missing": ["ibping"]}, "diags"),
])
def test_a_node_that_cannot_run_them_is_excused(make_ib_node, changes, reason):
    node = make_ib_node(1, **changes)
    assert reason in checks.CHECKS["ibping"].excuse(node, [node])
    assert node["endpoint"] and not node["problems"]


@pytest.mark.parametrize("name, output", [
    ("ibping", ["3 packets transmitted, 2 received, 33% packet loss, time 5 ms"]),
    ("ibping", []), ("mad_response_loop", []), ("ib_path", []),
])
def test_a_status_of_0_is_not_enough(defaults, name, output):
    with pytest.raises(OutputError):
        checks.CHECKS[name].measure(defaults, output)
