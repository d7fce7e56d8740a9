# SPDX-License-Identifier: GPL-2.0-only
"""Bad packets, scribbled rings and a receiver that never posts.

The programs check their guard bytes, and that another pair of QPs carries on.
"""

import struct
from contextlib import closing

import pytest

from lab import network
from lab_peer import (ACK, ACKNOWLEDGE, FETCH_ADD, FIRST_PSN, MTU, NAK_ACCESS, NAK_INVALID,
                      NAK_SEQUENCE, QKEY, READ, READ_ONLY, SEND_FIRST, SEND_LAST, SEND_MIDDLE,
                      SEND_ONLY, UC, UD, WRITE_FIRST, WRITE_ONLY, Peer, aeth, bth, deth, reth)
from verbs_support import STAGED, Stage, counters, counting, tracing

DATA = bytes(range(64))
RTS, ERROR = 3, 6
BAD_RESPONSE = 7


class Target(Stage):
    """A QP that is connected to the peer, and the packets for it."""

    def header(self, opcode, **fields):
        return bth(opcode, self.facts["qpn"], **fields)

    def range(self, offset=0, length=len(DATA), key=0):
        """A negative offset is before the registered range; key is the error in the R_Key."""
        facts = self.facts
        return reth((facts["address"] + offset) % 2**64, facts["rkey"] ^ key, length)

    def write(self, **fields):
        return self.header(WRITE_ONLY, **fields) + self.range() + DATA

    @property
    def end(self):
        return self.facts["length"]


@pytest.fixture
def peer(pair):
    node = pair.nodes[0]
    pair.run(f"ip neighbour replace {node.addr} lladdr {node.mac} dev br0")
    with closing(Peer(pair)) as peer:
        yield peer


@pytest.fixture(autouse=True)
def silent_log(pair):
    node = pair.nodes[0]
    node.run("dmesg --clear")
    yield
    assert [line for line in node.run("dmesg").stdout.splitlines()
            if "lab: checked" not in line and "hrtimer: interrupt took" not in line] == []


def assert_dropped(node, reason, send):
    before = counters(node)[reason]
    send()
    node.wait_for(f"rdma statistic show link rxe0/1 | grep -qw '{reason} {before + 1}'", 20)


def assert_untouched(facts):
    assert (facts["state"], facts["changed"], facts.get("receive")) == (RTS, 0, None)


def test_good_packets_are_executed(pair, peer):
    """Otherwise the tests below could pass for a mistake of the peer's."""
    target = Target(pair, "rc_target")
    with counting(pair.nodes[0]) as counts:
        peer.send(target.write(pkey=0x7fff))
        assert peer.receive().syndrome == ACK
        peer.send(target.header(READ, psn=FIRST_PSN + 1) + target.range())
        assert peer.receive().body[4:] == DATA
    assert (counts["rcvd_pkts"], counts["sent_pkts"]) == (2, 2)
    assert target.finish()["changed"] > 0


@pytest.mark.parametrize("migrated, after_gap, after_duplicate", [
    pytest.param(True, 2, 2, id="standard"),
    pytest.param(False, 1, 0, id="like-inbox"),
])
def test_no_ack_overtakes_inbox(pair, peer, migrated, after_gap, after_duplicate):
    """Inbox, whose packets lack MigReq, loses count if an ACK is ahead of its retry."""
    target = Target(pair, "rc_target")
    answers = []
    for offset in 0, 2, 1, 0:
        peer.send(target.write(psn=FIRST_PSN + offset, migrated=migrated))
        answer = peer.receive()
        answers.append((answer.syndrome, answer.psn - FIRST_PSN))
    assert answers == [(ACK, 0), (NAK_SEQUENCE, 1), (ACK, after_gap), (ACK, after_duplicate)]
    target.finish()


def test_early_packets_do_not_wait_for_ever(pair, peer):
    target = Target(pair, "rc_target")
    assert_dropped(pair.nodes[0], "drop_sequence",
                   lambda: peer.send(target.write(psn=FIRST_PSN + 1, migrated=True)))
    assert peer.receive().syndrome == NAK_SEQUENCE
    peer.send(target.write(migrated=True))
    answer = peer.receive()
    assert (answer.syndrome, answer.psn) == (ACK, FIRST_PSN)
    target.finish()


def test_rc_drops_in_silence(pair, peer):
    node, target = pair.nodes[0], Target(pair, "rc_target")
    write = target.write()
    drops = [
        ("drop_malformed", write[:1], b""),
        ("drop_malformed", write[:12], b""),
        ("drop_malformed", write[:20], None),
        ("drop_malformed", write[:-1], None),
        ("drop_malformed", target.write(version=1), None),
        ("drop_malformed", target.header(SEND_ONLY, pad=3), None),
        ("drop_malformed", target.header(READ) + target.range() + DATA, None),
        ("drop_icrc", write, bytes(4)),
        ("drop_icrc", write[:-4], peer.icrc(write)),
        ("drop_icrc", write[:-1] + b"!", peer.icrc(write)),
        ("drop_opcode", target.header(UC | WRITE_ONLY) + write[12:], None),
        ("drop_opcode", target.header(UD | SEND_ONLY) + deth() + DATA, None),
        ("drop_opcode", target.header(0xff) + DATA, None),
        ("drop_pkey", target.write(pkey=0x8001), None),
        ("drop_pkey", target.write(pkey=0), None),
        ("drop_no_qp", bth(WRITE_ONLY, 0xabcdef) + write[12:], None),
        ("drop_no_qp", bth(WRITE_ONLY, 0) + write[12:], None),
        ("drop_stale_response", target.header(ACKNOWLEDGE) + aeth(NAK_ACCESS), None),
        ("drop_stale_response", target.header(READ_ONLY) + aeth(ACK) + DATA, None),
    ]
    with counting(node) as counts, tracing(node, "rxe_drop") as hits:
        for _, packet, icrc in drops:
            peer.send(packet, icrc)
        # The QP still expects its first PSN, and this is its first answer.
        peer.send(target.header(READ) + target.range())
        assert peer.receive().opcode == READ_ONLY
    reasons = [reason for reason, _, _ in drops]
    assert [hit.partition("reason=")[2] for hit in hits] == reasons
    assert {reason: counts[reason] for reason in reasons} == {r: reasons.count(r) for r in reasons}
    assert counts["sent_pkts"] == 1
    assert_untouched(target.finish())


def test_wrong_source_is_dropped(pair, peer):
    target, other = Target(pair, "rc_target"), network.address(network.HOST - 1)
    pair.run(f"ip address add {other}/24 dev br0")
    with closing(Peer(pair, other)) as stranger:
        assert_dropped(pair.nodes[0], "drop_address", lambda: stranger.send(target.write()))
    pair.run(f"ip address delete {other}/24 dev br0")
    assert_untouched(target.finish())


def add(target, offset):
    return target.header(FETCH_ADD) + target.range(offset)[:12] + struct.pack("!QQ", 1, 0)


INVALID = {
    "reserved-opcode": lambda t: t.header(0x1f) + DATA,
    "middle-without-first": lambda t: t.header(SEND_MIDDLE) + bytes(MTU),
    "last-without-first": lambda t: t.header(SEND_LAST) + DATA,
    "short-first": lambda t: t.header(SEND_FIRST) + DATA,
    "over-the-mtu": lambda t: t.header(WRITE_ONLY) + t.range(length=MTU + 4) + bytes(MTU + 4),
    "more-than-announced": lambda t: t.header(WRITE_ONLY) + t.range(t.end - 4, 4) + DATA,
    "less-than-announced": lambda t: t.header(WRITE_ONLY) + t.range(length=128) + DATA,
    "first-beyond-its-message": lambda t: (t.header(WRITE_FIRST) + t.range(t.end - 4, 4)
                                           + bytes(MTU)),
    "send-beyond-the-buffer": lambda t: t.header(SEND_ONLY) + bytes(260),
    "misaligned-atomic": lambda t: add(t, 4),
}
FORBIDDEN = {
    "wrong-key": lambda t: t.header(WRITE_ONLY) + t.range(key=1) + DATA,
    "unknown-key": lambda t: t.header(READ) + t.range(key=0x7f000000),
    "write-before": lambda t: t.header(WRITE_ONLY) + t.range(-1) + DATA,
    "write-beyond": lambda t: t.header(WRITE_FIRST) + t.range(length=t.end + 1) + bytes(MTU),
    "read-beyond": lambda t: t.header(READ) + t.range(t.end - 63),
    "read-that-wraps": lambda t: t.header(READ) + t.range(-t.facts["address"] - 8),
    "atomic-beyond": lambda t: add(t, t.end),
}


@pytest.mark.parametrize("name", [*INVALID, *FORBIDDEN])
def test_rc_refuses(pair, peer, name):
    target = Target(pair, "rc_target")
    with counting(pair.nodes[0]) as counts:
        peer.send((INVALID | FORBIDDEN)[name](target))
        answer = peer.receive()
    syndrome, counter = ((NAK_INVALID, "invalid_request") if name in INVALID
                         else (NAK_ACCESS, "access_violation"))
    assert (answer.syndrome, answer.psn, counts[counter]) == (syndrome, FIRST_PSN, 1)
    facts = target.finish()
    assert (facts["state"], facts["changed"]) == (ERROR, 0)


def test_read_response_that_is_too_long(pair, peer):
    target = Target(pair, "reader_of_64_bytes")
    assert peer.receive().opcode == READ
    peer.send(target.header(READ_ONLY) + aeth(ACK) + 2 * DATA)
    facts = target.finish()
    assert (facts["send"], facts["changed"]) == (BAD_RESPONSE, 0)


def test_uc_drops(pair, peer):
    target = Target(pair, "uc_target")
    for reason, packet in [
        ("access_violation", target.header(UC | WRITE_ONLY) + target.range(key=1) + DATA),
        ("access_violation", target.header(UC | WRITE_ONLY) + target.range(-1) + DATA),
        ("invalid_request", target.header(UC | WRITE_ONLY) + target.range(length=4) + DATA),
        ("drop_sequence", target.header(UC | SEND_LAST) + DATA),
        ("drop_opcode", target.header(UC | READ) + target.range()),
    ]:
        assert_dropped(pair.nodes[0], reason, lambda: peer.send(packet))
    assert_untouched(target.finish())


def test_ud_drops(pair, peer):
    target = Target(pair, "ud_target")
    for reason, packet in [
        ("drop_qkey", target.header(UD | SEND_ONLY) + deth(QKEY + 1) + DATA),
        ("drop_pkey", target.header(UD | SEND_ONLY, pkey=0x8001) + deth() + DATA),
        ("drop_too_long", target.header(UD | SEND_ONLY) + deth() + bytes(220)),
        ("drop_malformed", target.header(UD | SEND_ONLY) + deth()[:4]),
        ("drop_opcode", target.write()),
        ("drop_qkey", bth(UD | SEND_ONLY, 1) + deth() + bytes(256)),
    ]:
        assert_dropped(pair.nodes[0], reason, lambda: peer.send(packet))
    assert_untouched(target.finish())


def test_scribbled_rings(pair):
    STAGED.within_node(pair, ["scribbled_rings"])


def test_endless_rnr_retries_are_cheap(pair):
    node = pair.nodes[0]
    stage = Stage(pair, "receiver_posts_nothing")
    samples = node.run("""for _ in 1 2; do
        sleep 2
        echo $(</proc/uptime) $(</sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts)
    done""").stdout
    stage.finish()
    before, after = (map(float, line.split()) for line in samples.splitlines())
    seconds, idle, packets = (late - early for early, late in zip(before, after))
    # The RNR timer alone would allow 100,000 tries a second, of 100 packets each.
    assert 0 < packets < 200 * seconds
    assert idle > seconds / 2
