# SPDX-License-Identifier: GPL-2.0-only
"""Every byte arrives where it should, and no other byte changes: see programs/transfer.c."""

import pytest

from rxe_programs import assert_perftest
from rxe_support import (LOSSY, TRANSFER, disable_trains, enable_offload, families, mixed_pairings,
                         pairings, pairings_mixed_in_full)

# All opcodes and many lengths in little time, for settings that do not get every case by default.
BRIEF = ["sample", "scatter_lists"]

coverage = pytest.mark.parametrize("cases", [
    pytest.param(BRIEF, id="brief"),
    pytest.param(TRANSFER.cases, id="all", marks=pytest.mark.full),
])


@pytest.fixture
def jumbo(cluster, stacks):
    def set_mtu(node, mtu):
        node.set_mtu(mtu)
        node.use_stack(node.stack)

    lab = cluster(*stacks)
    lab.each(lambda node: set_mtu(node, 9000))
    yield lab
    lab.each(lambda node: set_mtu(node, 1500))


@pytest.mark.parametrize("case", TRANSFER.cases)
def test_transfer(pair, case):
    TRANSFER.between_nodes(pair, [case])


def test_with_offload(pair):
    enable_offload(pair)
    TRANSFER.between_nodes(pair, TRANSFER.cases)


@mixed_pairings
def test_with_inbox(cluster, stacks):
    TRANSFER.between_nodes(cluster(*stacks), TRANSFER.cases)


@coverage
@families
@pairings
def test_families_with_offload(cluster, stacks, ipv6, cases):
    lab = cluster(*stacks)
    enable_offload(lab)
    TRANSFER.between_nodes(lab, cases, ipv6)


@coverage
def test_ipv6(pair, cases):
    TRANSFER.between_nodes(pair, cases, ipv6=True)


@coverage
def test_without_trains(pair, cases):
    disable_trains(pair)
    TRANSFER.between_nodes(pair, cases)


@coverage
@families
def test_within_a_node(pair, ipv6, cases):
    TRANSFER.within_node(pair, cases, ipv6)


@coverage
@pairings_mixed_in_full
def test_path_mtus(jumbo, cases):
    for mtu in 256, 512, 2048, 4096:
        TRANSFER.between_nodes(jumbo, cases, options=["--mtu", str(mtu)])


@coverage
@pairings
def test_one_percent_loss(cluster, stacks, cases):
    """Inbox cannot repeat an empty read, nor any read behind an empty one or an empty write."""
    lab = cluster(*stacks)
    options = [*LOSSY, "--no-empty"] if stacks[1] == "inbox" else LOSSY
    with lab.faults(loss=0.01, seed=1) as faults:
        TRANSFER.between_nodes(lab, cases, options=options)
    assert faults.dropped > 0


def test_reads_from_inbox_survive_lost_repeats(cluster):
    """Inbox ignores a repeat of a read that starts before one that it has answered."""
    lab = cluster("weft", "inbox")
    with lab.faults(loss=0.1, seed=4):
        assert_perftest(*lab.nodes, "ib_read_bw -s 65536 -n 100 -u 16", [65536])


def test_psn_wrap_with_loss(pair):
    with pair.faults(loss=0.01, seed=2) as faults:
        TRANSFER.between_nodes(pair, ["psn_wrap"], options=LOSSY)
    assert faults.dropped > 0


def test_duplicates_and_reordering(pair):
    with pair.faults(duplicate=0.01, reorder=0.01, seed=3) as faults:
        TRANSFER.between_nodes(pair, BRIEF, options=LOSSY)
    assert faults.duplicated > 0 and faults.reordered > 0
