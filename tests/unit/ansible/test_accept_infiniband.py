# SPDX-License-Identifier: GPL-2.0-only
"""The checks that go by LID, and those of a subnet as a whole."""

import pytest
from fabric.plugin_utils import checks, plan, subnet
from fabric.plugin_utils.check import NO_ADDRESS, OutputError
from simulation import DEFAULTS, VERBS, Simulation, make_ib_node, make_node, named, reach


def commanded(client, server, rail, names):
    return [" ".join(each["argv"])
            for each in checks.commands(client, server, "client", rail, names)]


def test_they_use_the_lids():
    path, ping = commanded(make_ib_node(lid=3), make_ib_node(lid=7), "InfiniBand",
                           ["ib_path", "ibping"])
    assert path.startswith("saquery -C rxe_ib0 -P 1") and path.endswith("--src-to-dst 3:7")
    assert ping.endswith("-L 7")


def test_ipoib_gives_the_address_and_only_these_run_without_one():
    assert make_ib_node()["endpoints"]["InfiniBand"]["address"] == "203.0.113.1"
    bare = make_ib_node("b", address=None)
    ping, = commanded(make_ib_node(), bare, "InfiniBand", ["rping", "ibping"])
    assert ping.startswith("ibping") and not bare["problems"]
    assert [str(skip) for skip in reach([make_ib_node(), bare], [], ["rping"]).skips] == [
        f"traffic over InfiniBand on b: {NO_ADDRESS}"]


@pytest.mark.parametrize("changes, reason", [
    ({"settings": {"device": "rxe0"}}, "no active InfiniBand port"), ({"root": False}, "root"),
    ({"modules": {"rdma_rxe": "1.0.0-weft"}}, "UMAD_LOAD"), ({"diags": False}, "diags"),
])
def test_a_node_that_cannot_run_them_is_excused(changes, reason):
    node = make_ib_node(**changes)
    assert reason in checks.CHECKS["ibping"].excuse(node, "InfiniBand")
    assert node["endpoints"] and not node["problems"]


@pytest.mark.parametrize("name, output", [
    ("ibping", ["3 packets transmitted, 2 received, 33% packet loss, time 5 ms"]),
    ("ibping", []), ("mad_response_loop", []), ("ib_path", []),
])
def test_a_status_of_0_is_not_enough(name, output):
    with pytest.raises(OutputError):
        checks.CHECKS[name].measure(DEFAULTS, output)


@pytest.mark.parametrize("lids, culprit", [((2, 1, 3), ("node", "b")), ((2, 3, 4), ("fabric",))])
def test_a_stopped_subnet_manager_is_laid_on_its_node(lids, culprit):
    run = Simulation([make_ib_node(name, lid, no_sm="sminfo: iberror: failed: query")
                      for name, lid in zip("abc", lids)])
    assert {each["rail"] for each in plan.rounds(run.plan, restarts=False)} == {"RoCE"}
    result = run.run()
    assert named(result) == {culprit} and "3 of 6 pairs" in result.summary
    assert result.faults


def test_a_node_that_is_run_alone_asks_for_the_subnet_manager_too():
    assert named(Simulation([make_ib_node(lid=2, no_sm="failed")]).run()) == {("fabric",)}


def test_a_gid_that_is_meant_for_roce_leaves_them_on():
    node = make_ib_node(settings={"gid_index": 1}, address=None)
    assert commanded(node, node, "InfiniBand", ["ibping"]) and not node["problems"]


def test_counters_that_nobody_can_read_are_skipped():
    skip, = reach([make_ib_node(root=False)], [], ["counters"]).skips
    assert str(skip).startswith("the switches' counters on every node: it takes root")


def test_a_node_that_alone_gets_no_answer_is_at_fault():
    cluster = [make_ib_node(name, lid, no_sm="failed" * (name == "c"))
               for lid, name in enumerate("abc", 1)]
    assert named(Simulation(cluster).run()) == {("node", "c")}


def test_a_node_without_the_rail_skips_it():
    result = Simulation([make_ib_node("a"), make_ib_node("b"), make_node("c")], tags=VERBS).run()
    assert result.summary == "3 of 3 nodes and 4 of 4 pairs passed"
    assert [str(skip) for skip in result.skips] == ["InfiniBand on c: it has no such port to test"]


def errors(*lines):
    return {"scans": {"counters": {"argv": ["ibqueryerrors"], "rc": 1, "stderr": "", "stdout": (
        "\n".join(['Errors for 0x200 "leaf 1"', *lines, "## Summary: 1 nodes checked"]))}}}


def test_only_a_switchs_errors_that_rose_count():
    scout = {"host": "a", "device": "rxe_ib0", "port": 1}
    before = errors("   GUID 0x200 port 1: [SymbolErrorCounter == 5]")
    after = errors("   GUID 0x200 port ALL: [SymbolErrorCounter == 55]",
                   "   GUID 0x200 port 1: [SymbolErrorCounter == 5] [PortXmitWait == 9]",
                   "   GUID 0x200 port 2: [SymbolErrorCounter == 50]")
    finding, = subnet.judge(scout, "", [], [before, after])
    assert (finding["subject"], finding["problem"]["cause"]) == (
        "cable at leaf 1[2]", "SymbolErrorCounter rose by 50")

    after["scans"]["counters"]["stdout"] = ""
    finding, = subnet.judge(scout, "", [], [before, after])
    assert finding["problem"]["cause"] == "ibqueryerrors could not scan it from a"
