# SPDX-License-Identifier: GPL-2.0-only
"""The verbs beyond RC's send, write and read: see programs/cases/ and programs/recent/."""

import pytest

from lab import kernels
from rxe_support import LOSSY, families, mixed_pairings, pairings
from verbs_support import FLUSH, PAGING, STAGED, VERBS, Stage, VerbsProgram, counting

# What has a form on the wire, on which two Weft nodes could agree and both be wrong.
WITH_INBOX = ["fetch_and_add", "compare_and_swap", "atomic_counter_is_exact",
              "atomic_on_mr_without_the_right", "uc_lengths", "uc_write"]


@pytest.mark.parametrize("topic", ["atomics", "limits", "queues", "reregistration", "srq",
                                   "unreliable", "windows"])
def test_between_nodes(pair, topic):
    VERBS.between_nodes(pair, VerbsProgram("verbs", f"cases/{topic}.c").cases)


@pytest.mark.full
def test_within_a_node(pair):
    VERBS.within_node(pair, VERBS.cases)


@pytest.mark.full
def test_with_recent_rdma_core(pair):
    FLUSH.between_nodes(pair, VERBS.cases)


def test_overflow_is_counted(pair):
    with counting(pair.nodes[0]) as counts:
        VERBS.within_node(pair, ["cq_overflow_is_reported"])
    assert counts["cq_overflow"] == 1


def test_atomic_write_and_flush(pair):
    FLUSH.between_nodes(pair, FLUSH.cases)


def test_on_demand_paging(kernel, pair):
    if not kernels.get(kernel).has("mmu_interval_notifier"):
        pytest.skip(f"{kernel} has no interval notifiers, which on-demand paging needs")
    PAGING.between_nodes(pair, PAGING.cases)


@pytest.fixture
def unfiltered(pair):
    """virtio-net sets its filter some time after a join, and a datagram is sent only once."""
    pair.each(lambda node: node.run("ip link set eth0 allmulticast on"))
    yield
    pair.each(lambda node: node.run("ip link set eth0 allmulticast off"))


@families
def test_multicast(pair, unfiltered, ipv6):
    STAGED.between_nodes(pair, ["multicast_reaches_each_member_once"], ipv6)
    STAGED.within_node(pair, ["multicast_reaches_each_member_once"], ipv6)


@families
def test_multicast_membership(pair, ipv6):
    node = pair.nodes[0]
    group = "ff0e::1:1" if ipv6 else "239.1.0.1"
    member = f"ip maddress show dev eth0 | grep -qw {group}"
    reports = "ip6 dst ff02::16" if ipv6 else "igmp"
    with node.spawn(f"exec tcpdump -i eth0 -Q out -p -Z root -lnv {reports}") as sent:
        sent.wait_for_output("listening on")
        stage = Stage(pair, "multicast_joins_and_leaves", ipv6)
        sent.wait_for_output(f"gaddr {group} to_ex")
        stage.advance()
        node.run(member)
        stage.advance()
        sent.wait_for_output(f"gaddr {group} to_in")
        stage.finish()
    node.wait_for(f"! {member}")


@pytest.mark.parametrize("case", ["limit_of_qps_in_a_group",
                                  pytest.param("limit_of_groups", marks=pytest.mark.full)])
def test_multicast_limits(pair, case):
    STAGED.within_node(pair, [case])


@mixed_pairings
def test_with_inbox(cluster, kernel, stacks):
    lab = cluster(*stacks)
    VERBS.between_nodes(lab, WITH_INBOX)
    if kernels.get(kernels.peer_of(kernel)).has("ib_flush"):  # It came with atomic write.
        FLUSH.between_nodes(lab, ["atomic_write"])


@pytest.mark.full
@pytest.mark.xfail(strict=True, reason="inbox's ICRC covers a flush twice, against the standard")
@mixed_pairings
def test_flush_with_inbox(cluster, kernel, stacks):
    if not kernels.get(kernel).has("ib_flush"):
        pytest.skip(f"the RDMA core of {kernel} has no flush")
    FLUSH.between_nodes(cluster(*stacks), ["flush_of_a_range"], options=["--patience", "10"])


@pairings
def test_atomics_are_replayed(cluster, stacks):
    lab = cluster(*stacks)
    with lab.faults(loss=0.02, duplicate=0.1, seed=1) as faults, counting(lab.nodes[1]) as counts:
        VERBS.between_nodes(lab, ["atomic_counter_is_exact"], options=LOSSY)
    assert faults.dropped and faults.duplicated and counts["duplicate_request"]
