# SPDX-License-Identifier: GPL-2.0-only
"""What is on the wire, as scapy judges it: two Weft nodes would agree on a wrong ICRC."""

from scapy.contrib.roce import AETH, BTH

from bench.programs import rping
from rxe_capture import capture_sent, cut_up, has_right_icrc, read_datagrams
from rxe_support import (LOSSY, SEMANTICS, TRANSFER, address, disable_trains, enable_offload,
                         families)

RC_SEND_FIRST, RC_ACKNOWLEDGE = 0x00, 0x11
RC_READ_RESPONSE_LAST, RC_READ_RESPONSE_ONLY = 0x0f, 0x10
RC_SEND_ONLY_WITH_INVALIDATE = 0x17
UD_SEND_ONLY, UD_SEND_ONLY_WITH_IMMEDIATE = 0x64, 0x65
OPCODES = {*range(RC_SEND_FIRST, RC_ACKNOWLEDGE + 1), RC_SEND_ONLY_WITH_INVALIDATE,
           UD_SEND_ONLY, UD_SEND_ONLY_WITH_IMMEDIATE}


def send_every_kind_of_packet(lab, ipv6):
    client, server = lab.nodes
    TRANSFER.between_nodes(lab, ["sample"], ipv6)
    SEMANTICS.between_nodes(lab, ["datagram_lengths", "datagram_with_immediate_and_inline_data",
                                  "rnr_without_retries", "write_to_wrong_key",
                                  "send_with_invalidate_of_an_unknown_key_fails"], ipv6)
    # QP 1 sends from kernel memory.
    rping(server, client, address(server, ipv6), count=1)


def capture_both(lab, ipv6):
    """Return the datagrams that each node handed to its adapter, and those on the wire."""
    a, b = lab.nodes
    with lab.capture() as wire, capture_sent(lab, a, b) as by_a, capture_sent(lab, b, a) as by_b:
        send_every_kind_of_packet(lab, ipv6)
    return read_datagrams(by_a), read_datagrams(by_b), read_datagrams(wire)


def assert_standard(packets, ipv6):
    assert {packet[BTH].opcode for packet in packets} == OPCODES
    assert {packet[BTH].padcount for packet in packets} == {0, 1, 2, 3}
    assert {packet.version for packet in packets} == {6 if ipv6 else 4}
    for packet in packets:
        assert has_right_icrc(packet), packet.show(dump=True)
        assert len(packet) <= 1500 and len(packet[BTH]) % 4 == 0
        assert (packet[BTH].version, packet[BTH].pkey) == (0, 0xffff)
        assert ipv6 or packet.flags == "DF"


def longest_train(datagrams):
    return max(len(cut_up(datagram)) for datagram in datagrams)


@families
def test_icrc_without_offload(pair, ipv6):
    with pair.capture() as wire:
        send_every_kind_of_packet(pair, ipv6)
    assert_standard(read_datagrams(wire), ipv6)


@families
def test_icrc_of_trains(pair, ipv6):
    enable_offload(pair)
    requests, responses, wire = capture_both(pair, ipv6)
    assert_standard(wire, ipv6)
    assert_standard([packet for each in requests + responses for packet in cut_up(each)], ipv6)
    assert 1 < longest_train(requests) <= 64
    assert 1 < longest_train(responses) <= 64


def test_no_trains_when_turned_off(pair):
    disable_trains(pair)
    enable_offload(pair)
    requests, responses, _ = capture_both(pair, ipv6=False)
    assert longest_train(requests + responses) == 1
    assert_standard(requests + responses, ipv6=False)


def test_trains_follow_the_parameter_at_run_time(pair):
    a, b = pair.nodes
    enable_offload(pair)
    for value, expected in ("N", False), ("Y", True):
        a.write("/sys/module/rdma_rxe/parameters/trains", value)
        with capture_sent(pair, a, b) as sent:
            TRANSFER.between_nodes(pair, ["sample"])
        assert (longest_train(read_datagrams(sent)) > 1) == expected


def test_no_ack_names_a_read(cluster):
    """If the response was lost, inbox takes such an ACK for it, and completes without the data."""
    lab = cluster("inbox", "weft")
    with lab.faults(loss=0.02, seed=1), lab.capture() as wire:
        TRANSFER.between_nodes(lab, ["scatter_lists"], options=LOSSY)
    answers = [packet[BTH] for packet in read_datagrams(wire) if packet.src == lab.nodes[1].addr]
    reads = {answer.psn for answer in answers
             if answer.opcode in (RC_READ_RESPONSE_LAST, RC_READ_RESPONSE_ONLY)}
    acks = {answer.psn for answer in answers
            if answer.opcode == RC_ACKNOWLEDGE and answer[AETH].syndrome >> 5 == 0}
    assert reads and acks
    assert not reads & acks


@families
def test_scapy_tells_right_from_wrong(cluster, ipv6):
    """Inbox's packets pass, and no longer do with a bit flipped."""
    lab = cluster("inbox", "inbox")
    with lab.capture() as wire:
        SEMANTICS.between_nodes(lab, ["datagram_lengths"], ipv6)
    packets = read_datagrams(wire)
    assert packets
    for packet in packets:
        assert has_right_icrc(packet)
        damaged = bytearray(bytes(packet))
        damaged[-5] ^= 1
        assert not has_right_icrc(type(packet)(bytes(damaged)))
