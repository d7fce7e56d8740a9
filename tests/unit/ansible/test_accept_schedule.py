# SPDX-License-Identifier: GPL-2.0-only
"""The tournament's properties, for every small size and some random large ones."""

import collections
import itertools
import random

import pytest
from fabric.plugin_utils import schedule

SIZES = [*range(2, 12), *random.Random(1).sample(range(12, 150), 6)]


@pytest.mark.parametrize("size", SIZES)
def test_tournament(size):
    hosts = [f"host{n}" for n in random.Random(size).sample(range(1000), size)]
    assert schedule.round_count(hosts) in (size - 1, size)

    met = []
    for index in range(schedule.round_count(hosts)):
        this = {"rail": "RoCE", "index": index, "checks": ["rping"]}
        matches = {host: schedule.match(this, host, {"RoCE": hosts}) for host in hosts}
        pairs = [(host, match["peer"]) for host, match in matches.items()
                 if match["side"] == "client"]
        assert len(set(itertools.chain(*pairs))) == 2 * len(pairs) == size - size % 2
        for client, server in pairs:
            assert matches[server] == {"side": "server", "peer": client, "checks": ["rping"]}
        assert pairs == [(hosts[a], hosts[b]) for a, b in schedule.pairs(hosts, index)]
        assert sum(match["side"] == "idle" for match in matches.values()) == size % 2
        met += pairs

    assert sorted(map(sorted, met)) == sorted(map(sorted, itertools.combinations(hosts, 2)))
    as_client = collections.Counter(client for client, _ in met)
    assert all(abs(as_client[host] - (size - 1) / 2) <= 0.5 for host in hosts)


@pytest.mark.parametrize("hosts", [[], ["a"]])
def test_no_pair_no_round(hosts):
    assert schedule.round_count(hosts) == 0
    assert schedule.sample(hosts, 3) == []


@pytest.mark.parametrize("size", SIZES)
def test_a_sample_has_so_many_different_rounds(size):
    hosts = list(map(str, range(size)))
    assert schedule.sample(hosts, 0) == list(range(schedule.round_count(hosts)))
    assert len(set(schedule.sample(hosts, 3))) == min(3, schedule.round_count(hosts))


@pytest.mark.parametrize("seed", range(5))
def test_repeats_have_no_node_in_two_pairs_of_a_round(seed):
    everyone = list("abcdefgh")
    wanted = [(*pair, ["latency"]) for pair in random.Random(seed).sample(
        list(itertools.combinations(everyone, 2)), 12)]
    met = []
    for this in schedule.pack("RoCE", wanted):
        matches = {host: schedule.match(this, host, {"RoCE": everyone}) for host in everyone}
        assert sum(match["side"] != "idle" for match in matches.values()) == 2 * len(this["pairs"])
        met += [(host, match["peer"], match["checks"]) for host, match in matches.items()
                if match["side"] == "client"]
    assert sorted(met) == sorted(wanted)
