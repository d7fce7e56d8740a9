# SPDX-License-Identifier: GPL-2.0-only
"""The cables that are there, against those of a file."""

import random

import pytest
from fabric.plugin_utils import topology

from lab.topology import fat_tree

PLAN = """# By hand.
Switch 8 "leaf1"
[1] "node1"[1]
[2] "node2"[1]
Ca 1 "node1"
Ca 1 "node2"
"""

SEEN = """#
# Topology file: generated on Tue Dec 29 04:00:00 2026
#

vendid=0x1405
switchguid=0x200000000000100(200000000000100)
Switch\t8 "S-0200000000000100"\t\t# "leaf1" base port 0 lid 2 lmc 0
[1]\t"H-505400fffd000001"[1](505400fffd000001) \t\t# "node1 rxe_ib0" lid 1 4xEDR
[2]\t"H-505400fffd000002"[1](505400fffd000002) \t\t# "node2 rxe_ib0" lid 3 4xEDR

Ca\t1 "H-505400fffd000002"\t\t# "node2 rxe_ib0"
[1](505400fffd000002) \t"S-0200000000000100"[2]\t\t# lid 3 lmc 0 "leaf1" lid 2 4xEDR

Ca\t1 "H-505400fffd000001"\t\t# "node1 rxe_ib0"
[1](505400fffd000001) \t"S-0200000000000100"[1]\t\t# lid 1 lmc 0 "leaf1" lid 2 4xEDR
"""


def differences(plan, seen):
    return [f"{each.cable}: {each.cause}"
            for each in topology.compare(topology.parse(plan), topology.parse(seen))]


@pytest.mark.parametrize("plan, seen, expected", [
    (SEEN, SEEN, []), (PLAN, SEEN, []), (SEEN, SEEN.replace("node2 rxe_ib0", "renamed"), []),
    (SEEN, SEEN.replace("fd000002", "fd000009"), []),
    (PLAN, SEEN.replace("[2]", "[5]"),
     ["leaf1[2] - node2[1]: node2 rxe_ib0[1] is cabled to leaf1[5]"]),
    (PLAN + '[2] "leaf1"[3]', SEEN, ["leaf1[3] - node2[2]: it is down or missing"]),
    (PLAN.replace('[2] "node2"[1]', ""), SEEN,
     ["node2 rxe_ib0[1] - leaf1[2]: it is not in the plan"]),
    (SEEN, SEEN.replace("lid 1 4xEDR", "lid 1 1xEDR").removesuffix("4xEDR\n") + "1xEDR",
     ["node1 rxe_ib0[1] - leaf1[1]: it runs at 1xEDR, not 4xEDR"]),
], ids=["same", "by hand", "renamed", "replaced", "moved", "missing", "extra", "narrow"])
def test_differences(plan, seen, expected):
    assert differences(plan, seen) == expected


@pytest.mark.parametrize("seed", range(5))
def test_two_swapped_cables_of_a_tree_are_named_and_no_other(tmp_path, seed):
    tree = fat_tree(leaves=6, spines=3, per_leaf=6)
    plan = tree.write(tmp_path / "plan").read_text()
    a, b = random.Random(seed).sample(sorted(end for end in tree.cables if "leaf" in end[0]), 2)
    far_a, far_b = tree.cables[a], tree.cables[b]
    tree.connect(a, far_b)
    tree.connect(b, far_a)
    found = differences(plan, tree.write(tmp_path / "seen").read_text())
    assert len(found) == 2
    for near, far in (a, far_a), (b, far_b):
        assert any({"%s[%d]" % near, "%s[%d]" % far} == set(line.split(":")[0].split(" - "))
                   for line in found)


def test_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "plan").write_text(PLAN.replace("\n", " \r\n"), "utf-8-sig")
    assert topology.load(tmp_path / "plan") == topology.parse(PLAN)


@pytest.mark.parametrize("content, words", [
    (b"", "it has no cable"), (PLAN.encode("utf-16"), "decode"),
    (PLAN.replace("[2] ", "2 ").encode(), "line 4 is not"),
    (PLAN.replace("[2] ", "[1] ").encode(), r"line 4: leaf1\[1\] has two cables")])
def test_a_bad_file_is_named(tmp_path, content, words):
    (tmp_path / "plan").write_bytes(content)
    with pytest.raises(topology.TopologyError, match=f"{tmp_path}/plan: .*{words}"):
        topology.load(tmp_path / "plan")
