# SPDX-License-Identifier: GPL-2.0-only
"""The logic behind the roles install and restart."""

import re
import shlex

import pytest
from fabric.plugin_utils import conf, proof
from simulation import make_ib_node, make_node


@pytest.mark.parametrize("value, text", [
    (True, "yes"), (False, "no"), (5, "5"), (None, ""), (["eth0", "eth1"], "eth0 eth1"),
    ("it's $(id); #1", "it's $(id); #1")])
def test_a_value_stays_one_word(value, text):
    line, = conf.lines({"NODE_DESC": value})
    assert shlex.split(line["line"], comments=True) == [f"NODE_DESC={text}"]


def test_the_hosts_name_keeps_its_meaning():
    assert conf.lines({"NODE_DESC": "$(hostname -s)"})[0]["line"] == "NODE_DESC=$(hostname -s)"


def test_a_line_replaces_the_setting_however_it_was_written():
    regexp = conf.lines({"RDS_LOAD": True})[0]["regexp"]
    assert [bool(re.search(regexp, line)) for line in (
        "RDS_LOAD=no", " export rds_load = no\r", "# RDS_LOAD=no", "RDS_LOADS=no")] == [
            True, True, False, False]


@pytest.mark.parametrize("settings", [{"A B": 1}, {"A": "x\nB=y"}, {"A": {"b": 1}}])
def test_what_is_no_line_is_refused(settings):
    with pytest.raises(ValueError, match="A"):
        conf.lines(settings)


def test_a_node_must_come_back_whole():
    before = make_ib_node()
    assert proof.faults(make_ib_node(), before) == []
    for after in make_node(), make_ib_node(address=None):
        assert proof.faults(after, before) == [
            "its port or address on InfiniBand has not come back"]
    assert "no RDMA device" in proof.faults(make_node(ports=[]), before)[0]


def test_a_witness_is_a_fit_node_and_outside_the_batch_if_there_is_one():
    a, b, c, d = cluster = [make_ib_node("a"), make_node("b"), make_ib_node("c"),
                            make_node("d", unreachable=True)]
    assert proof.witnesses(c, cluster, ["c"]) == {"RoCE": "b", "InfiniBand": "a"}
    assert proof.witnesses(a, cluster, ["a", "c"]) == {"RoCE": "b", "InfiniBand": "c"}
    assert proof.witnesses(b, [b, d], ["b"]) == {}
