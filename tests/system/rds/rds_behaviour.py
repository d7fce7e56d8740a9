# SPDX-License-Identifier: GPL-2.0-only
"""What a program sees of an RDS socket, by rds(7): cases that run on Weft and on inbox.

A lab's test costs far more than a case does, so one test runs them all.
"""

import select
import socket
import struct
import termios
import time
import traceback
import warnings
from collections.abc import Callable
from socket import MSG_DONTWAIT, MSG_PEEK, MSG_TRUNC, SOL_SOCKET

import pytest

from lab import Lab, kernels
from lab.network import CLONE_NEWNET
from rds_puppet import Call
from rds_socket import (AF_RDS, CONNECTED, MIB, MSG_ZEROCOPY, SIOCRDSGETTOS, SIOCRDSSETTOS,
                        SO_TIMESTAMP, SO_ZEROCOPY, SOL_RDS, Cmsg, Info, Option, Socket, Transport,
                        packed, sockaddr)
from rds_support import (Fabric, congest, deliver, drain, error_of, exchange, expect, fails,
                         is_empty, pattern, ping, until)

# What inbox does otherwise, in which settings, and the cases that it therefore fails.
# docs/rds.md lists these for users.
DIFFERENCES = [
    ("RDS_CANCEL_SENT_TO without an address fails with EINVAL, against rds(7)",
     "", ["cancel_without_an_address_cancels_all"]),
    ("RDS_CONG_MONITOR takes a boolean and cannot be read, against rds(7)",
     "", ["congestion_monitor_holds_a_mask"]),
    ("a send to a congested port ignores SO_SNDTIMEO, against rds(7)",
     "", ["send_timeout_covers_congestion"]),
    ("the sysctls pf_rds and sol_rds are missing, against rds(7)",
     "", ["sysctls_name_the_family_and_the_level"]),
    ("a port is never congested, against rds(7), so its queue has no limit",
     "loopback", ["a_reader_that_stops_holds_up_its_own_port_alone",
                  "closing_a_congested_socket_frees_its_port", "the_end_of_congestion_wakes_poll",
                  "congestion_monitor_names_the_port"]),
    ("a blocking send waits for a new peer to say how many paths it has, despite SO_SNDTIMEO",
     "tcp", ["a_dead_peer_blocks_only_a_full_queue"]),
    ("RDS_GET_MR fails with EOPNOTSUPP, since it has no QP to register through",
     "rdma", ["memory_is_registered_without_a_connection"]),
    ("all network namespaces share one table of bound ports",
     "loopback", ["each_namespace_has_its_own_ports"]),
    ("RDS_INFO_SEND_MESSAGES gives 0.0.0.0 for both addresses",
     "ipv4", ["unsent_messages_are_listed"]),
]

RDMA, TCP, LOOPBACK = Transport.RDMA, Transport.TCP, Transport.NONE
UNMAPPED = (8, 100)
SHORT = 0.1

Case = Callable[[Fabric], None]
CASES: dict[Case, tuple[Transport, ...]] = {}


def case_on(*transports: Transport) -> Callable[[Case], None]:
    return lambda function: CASES.update({function: transports})


case = case_on(RDMA, TCP, LOOPBACK)
remote_case = case_on(RDMA, TCP)

SETTINGS = {f"{name}-{family}": (transport, family == "ipv6")
            for name, transport in [("loopback", LOOPBACK), ("rdma", RDMA), ("tcp", TCP)]
            for family in ("ipv4", "ipv6")}


def run_cases(lab: Lab, setting: str) -> None:
    __tracebackhide__ = True
    fabric = Fabric(lab, *SETTINGS[setting])
    expected_to_fail = {name for _, where, names in DIFFERENCES for name in names
                        if lab.nodes[0].rds == "inbox" and where in setting}
    surprises = []
    for function, transports in CASES.items():
        if fabric.transport not in transports:
            continue
        name = function.__name__
        if name.startswith("zerocopy") and not kernels.get(lab.nodes[0].kernel).has("msg_iter"):
            warnings.warn(f"{name} is skipped: this kernel has no MSG_ZEROCOPY")
            continue
        fabric.alarm = 0.5 if name in expected_to_fail else None
        try:
            function(fabric)
            if name in expected_to_fail:
                surprises.append(f"{name}: passed, but is listed as a difference")
        except (AssertionError, OSError, pytest.fail.Exception) as error:
            if name not in expected_to_fail:
                surprises.append(f"{name}:\n" + _describe(error))
        fabric.end_processes()
    if surprises:
        pytest.fail("\n".join(surprises), pytrace=False)


def _describe(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:]
              if frame.filename == __file__]
    return "".join([*traceback.format_list(frames), *traceback.format_exception_only(error)])


def fill(sender: Socket, to: tuple[str, int]) -> None:
    """Fill the send queue, with messages that nobody will acknowledge."""
    sender.set_buffers(send=8000)
    for _ in range(4):
        sender.send(bytes(2000), to, MSG_DONTWAIT)
    with fails("EAGAIN"):
        sender.send(bytes(2000), to, MSG_DONTWAIT)


# Creation and names

@case_on(LOOPBACK)
def only_seqpacket_exists(fabric):
    process = fabric.process(fabric.ends[0])
    for kind in socket.SOCK_DGRAM, socket.SOCK_STREAM:
        with fails("ESOCKTNOSUPPORT"):
            Socket(process, kind)


@case_on(LOOPBACK)
def sysctls_name_the_family_and_the_level(fabric):
    result = fabric.ends[0].run("cd /proc/sys/net/rds; cat pf_rds sol_rds", check=False)
    assert result.stdout.split() == [str(AF_RDS), str(SOL_RDS)]


@case
def a_port_has_one_socket(fabric):
    first = fabric.socket()
    assert first.name[0] == fabric.address(first.node) and first.name[1] > 1
    second = fabric.socket(first.process)
    assert second.name != first.name
    with fails("EADDRINUSE"):
        fabric.socket(first.process, first.name[1])
    first.close()
    assert fabric.socket(first.process, first.name[1]).name == first.name


@case_on(LOOPBACK)
def each_namespace_has_its_own_ports(fabric):
    outer = fabric.socket()
    outer.process.call(Call.UNSHARE, CLONE_NEWNET)
    outer.node.run(f"nsenter --net --target {outer.process.pid} ip link set lo up")
    inner = fabric.socket(outer.process, outer.name[1])
    deliver(inner, inner)
    assert is_empty(outer)


@case
def a_socket_binds_once(fabric):
    a = fabric.socket()
    with fails("EINVAL"):
        a.bind((a.name[0], 4000))


@case_on(RDMA, LOOPBACK)
def bad_local_addresses_are_refused(fabric):
    a = Socket(fabric.process(fabric.ends[0]))
    own = fabric.address(a.node)
    with fails("EINVAL"):
        a.bind(("::" if fabric.ipv6 else "0.0.0.0", 4000))
    with fails("EINVAL"):
        a.bind(sockaddr((own, 4000))[:7])
    with fails("EADDRNOTAVAIL"):
        a.bind((fabric.nobody, 4000))
    assert a.bind((own, 4000)).name == (own, 4000)


@remote_case
def transport_is_chosen_once(fabric):
    a = Socket(fabric.process(fabric.ends[0]))
    assert a.get(Option.TRANSPORT) == Transport.NONE
    with fails("EINVAL"):
        a.set(Option.TRANSPORT, 3)
    a.set(Option.TRANSPORT, fabric.transport)
    assert a.get(Option.TRANSPORT) == fabric.transport
    with fails("EOPNOTSUPP"):
        a.set(Option.TRANSPORT, fabric.transport)


@case_on(RDMA)
def bind_prefers_rdma_where_there_is_a_device(fabric):
    node = fabric.ends[0]
    process = fabric.process(node)
    assert Socket(process).bind((fabric.address(node), 0)).get(Option.TRANSPORT) == RDMA
    assert Socket(process).bind((node.management_addr, 0)).get(Option.TRANSPORT) == TCP


@case
def connect_sets_the_default_destination(fabric):
    a, b = fabric.pair()
    with fails("ENOTCONN"):
        a.peer()
    with fails("ENOTCONN"):
        a.send(b"nowhere")
    a.connect(b.name)
    assert a.peer() == b.name
    a.send(b"default")
    expect(b, b"default", a.name)
    deliver(a, fabric.socket(b.process))


@case
def bad_sends_are_refused(fabric):
    a, b = fabric.pair()
    with fails("ENOTCONN"):
        fabric.unbound(a.process).send(b"unbound", b.name)
    with fails("EOPNOTSUPP"):
        a.send(b"urgent", b.name, socket.MSG_OOB)
    with fails("EINVAL"):
        a.send(b"control", b.name, controls=[(99, bytes(8))])
    with fails("EINVAL"):
        a.send(b"multicast", ("ff02::1" if fabric.ipv6 else "224.0.0.1", 4000))
    with fails("EFAULT"):
        a.send([UNMAPPED], b.name)
    deliver(a, b)


@case_on(LOOPBACK)
def unknown_options_are_refused(fabric):
    a = fabric.socket()
    with fails("ENOPROTOOPT"):
        a.set(99, 1)
    with fails("ENOPROTOOPT"):
        a.get(99)


# Messages

@case
def every_size_arrives_whole(fabric):
    exchange(*fabric.pair(), [0, 1, 4095, 4096, 4097, 8192, 10_000, MIB])


@remote_case
def a_node_reaches_its_own_address(fabric):
    a = fabric.socket()
    exchange(a, fabric.socket(a.process), [0, 10_000])
    deliver(a, a)


@case
def messages_keep_their_order_and_bounds(fabric):
    a, b = fabric.pair()
    sent = [pattern(size) for size in (9000, 0, 1, 5000, 0, 0, 17, 4096)]
    for data in sent:
        a.send(data, b.name)
    drain(b, sent, a)
    assert is_empty(b)


@case
def vectors_gather_and_scatter(fabric):
    a, b = fabric.pair()
    data = pattern(9000)
    a.send([data[:1], b"", data[1:5000], data[5000:]], b.name)
    assert b.receive([4095, 0, 2, 6000]).data == data


@case
def peek_leaves_the_message(fabric):
    a, b = fabric.pair()
    a.send(b"first", b.name)
    a.send(b"second", b.name)
    assert b.receive(0, MSG_PEEK | MSG_TRUNC).result == 5
    assert b.receive(flags=MSG_PEEK).data == b"first"
    drain(b, [b"first", b"second"], a)


@case
def a_short_buffer_loses_the_rest(fabric):
    a, b = fabric.pair()
    data = pattern(5000)
    for flags, result in (0, 10), (MSG_TRUNC, 5000):
        a.send(data, b.name)
        message = b.receive(10, flags)
        assert (message.result, message.data, message.flags & MSG_TRUNC) == (
            result, data[:10], MSG_TRUNC)
    a.send(data, b.name)
    assert not b.receive(5000).flags & MSG_TRUNC


@case
def a_bad_buffer_loses_nothing(fabric):
    a, b = fabric.pair()
    a.send(b"kept", b.name)
    with fails("EFAULT"):
        b.receive([UNMAPPED])
    expect(b, b"kept", a.name)


@case
def a_port_without_a_socket_drops(fabric):
    a, b = fabric.pair()
    a.send(b"lost", (b.name[0], 4001))
    deliver(a, b)
    deliver(a, fabric.socket(b.process, 4001))


@case
def port_0_answers_a_ping(fabric):
    a, b = fabric.pair()
    for _ in range(3):
        ping(a, b.name[0])


# Waiting

@case
def nonblocking_receive(fabric):
    a = fabric.socket()
    assert is_empty(a)
    a.ioctl(termios.FIONBIO, 1)
    with fails("EAGAIN"):
        a.receive()


@case
def receive_times_out(fabric):
    a = fabric.socket()
    a.set_timeout(socket.SO_RCVTIMEO, SHORT)
    start = time.monotonic()
    with fails("ETIMEDOUT"):
        a.receive()
    assert time.monotonic() - start > SHORT / 2


@case
def a_message_or_a_signal_wakes_a_receiver(fabric):
    a, b = fabric.pair()
    waiting = b.process.blocked_in(Call.RECVMSG, b.receive)
    a.send(b"wake up", b.name)
    assert waiting.result().data == b"wake up"
    waiting = b.process.blocked_in(Call.RECVMSG, b.receive)
    b.process.interrupt()
    with fails("EINTR"):
        waiting.result()


@case
def poll_follows_the_receive_queue(fabric):
    a, b = fabric.pair()
    deliver(a, b)
    # A new socket may hear of congestion updates from before its time.
    until(lambda: b.poll(select.POLLIN | select.POLLOUT, 0) == select.POLLOUT, "POLLOUT alone")
    waiting = b.process.blocked_in(Call.POLL, lambda: b.poll(select.POLLIN))
    a.send(b"", b.name)
    assert waiting.result() == b.poll(select.POLLIN, 0) == select.POLLIN
    b.receive()
    assert not b.poll(select.POLLIN, 0)


# The send queue

@case
def a_message_must_fit_the_send_buffer(fabric):
    a, b = fabric.pair()
    a.set_buffers(send=8000)
    with fails("EMSGSIZE"):
        a.send(bytes(8001), b.name)
    # Each has room only when the one before has been acknowledged.
    for seed in range(3):
        deliver(a, b, pattern(8000, seed))


@remote_case
def a_full_queue_blocks(fabric):
    a, dead = fabric.socket(), (fabric.nobody, 4000)
    fill(a, dead)
    assert not a.poll(select.POLLOUT, 0)
    waiting = a.process.blocked_in(Call.SENDMSG, lambda: a.send(b"more", dead))
    a.process.interrupt()
    with fails("EINTR"):
        waiting.result()


@remote_case
def a_dead_peer_blocks_only_a_full_queue(fabric):
    """Several sockets, for the several paths of TCP."""
    process, dead = fabric.process(fabric.ends[0]), (fabric.nobody, 4000)
    for _ in range(8):
        a = fabric.socket(process)
        a.set_buffers(send=8000)
        a.set_timeout(socket.SO_SNDTIMEO, SHORT / 10)
        a.send(bytes(8000), dead)
        with fails("ETIMEDOUT"):
            a.send(b"more", dead)


@remote_case
def cancel_takes_one_destination(fabric):
    (a, b), dead = fabric.pair(), (fabric.nobody, 4000)
    fill(a, dead)
    a.set(Option.CANCEL_SENT_TO, sockaddr((fabric.nobody, 4001)))
    a.set(Option.CANCEL_SENT_TO, sockaddr((b.name[0], 4000)))
    assert not a.poll(select.POLLOUT, 0)
    a.set(Option.CANCEL_SENT_TO, sockaddr(dead))
    assert a.poll(select.POLLOUT, 0)
    deliver(a, b, pattern(8000))


@remote_case
def cancel_without_an_address_cancels_all(fabric):
    a = fabric.socket()
    fill(a, (fabric.nobody, 4000))
    a.set(Option.CANCEL_SENT_TO, b"")
    assert a.poll(select.POLLOUT, 0)


# Congestion

@case
def a_reader_that_stops_holds_up_its_own_port_alone(fabric):
    a, b = fabric.pair()
    sent = congest(a, b)
    exchange(a, fabric.socket(b.process), [10_000])
    with fails("ENOBUFS"):
        fabric.socket(a.process).send(b"another sender", b.name, MSG_DONTWAIT)
    waiting = a.process.blocked_in(Call.SENDMSG, lambda: a.send(b"last", b.name))
    drain(b, [*sent, b"last"], a)
    assert waiting.result() == 4


@case
def closing_a_congested_socket_frees_its_port(fabric):
    a, b = fabric.pair()
    congest(a, b)
    b.close()
    until(lambda: not error_of(lambda: a.send(b"", b.name, MSG_DONTWAIT)), "the port to be free")


@case
def send_timeout_covers_congestion(fabric):
    a, b = fabric.pair()
    congest(a, b)
    a.set_timeout(socket.SO_SNDTIMEO, SHORT)
    assert error_of(lambda: a.send(b"more", b.name)) in ("ETIMEDOUT", "ENOBUFS")


@case
def the_end_of_congestion_wakes_poll(fabric):
    a, b = fabric.pair()
    sent = congest(a, b)
    until(lambda: not a.poll(select.POLLIN, 0), "poll to settle")
    with fails("ENOBUFS"):
        a.send(b"refused", b.name, MSG_DONTWAIT)
    waiting = a.process.blocked_in(Call.POLL, lambda: a.poll(select.POLLIN))
    drain(b, sent, a)
    assert waiting.result() == select.POLLIN


@case
def congestion_monitor_names_the_port(fabric):
    """Programs such as rds-stress pass 1, and learn of the ports that refused them."""
    a, b = fabric.pair()
    a.set(Option.CONG_MONITOR, 1)
    drain(b, congest(a, b), a)
    assert a.poll(select.POLLIN) == select.POLLIN
    update = a.receive()
    assert update.result == 0 and update.control(Cmsg.CONG_UPDATE, "Q")[0] & 1 << b.name[1] % 64
    deliver(a, b)


@case
def congestion_monitor_holds_a_mask(fabric):
    a, b = fabric.pair()
    mask = 1 << b.name[1] % 64
    watcher = fabric.socket(a.process)
    watcher.set(Option.CONG_MONITOR, struct.pack("Q", mask))
    assert watcher.get(Option.CONG_MONITOR, "Q") == mask
    drain(b, congest(a, b), a)
    assert watcher.receive().control(Cmsg.CONG_UPDATE, "Q") == (mask,)


# Options

@case_on(LOOPBACK)
def recverr_is_a_flag(fabric):
    a = fabric.socket()
    assert a.get(Option.RECVERR) == 0
    a.set(Option.RECVERR, 1)
    assert a.get(Option.RECVERR) == 1


@case
def timestamps_tell_the_arrival(fabric):
    def now():
        return int(b.node.run("echo ${EPOCHREALTIME/./}").stdout)

    a, b = fabric.pair()
    b.set(SO_TIMESTAMP, 1, SOL_SOCKET)
    before = now()
    a.send(b"stamped", b.name)
    b.receive(flags=MSG_PEEK)
    after = now()
    seconds, microseconds = b.receive().control(SO_TIMESTAMP, "qq")
    assert before <= seconds * 10**6 + microseconds <= after


@remote_case
def receive_path_latency(fabric):
    a, b = fabric.pair()
    b.set(Option.RXPATH_LATENCY, bytes([2, 2, 0, 0]))
    a.send(b"traced", b.name)
    count, first, second, _, waited, _, _ = b.receive().control(Cmsg.RXPATH_LATENCY, "4B3Q")
    assert (count, first, second) == (2, 2, 0) and 0 < waited < 60e9


@case_on(LOOPBACK)
def bad_trace_points_are_refused(fabric):
    with fails("EFAULT"):
        fabric.socket().set(Option.RXPATH_LATENCY, bytes([4, 0, 1, 2]))


@remote_case
def type_of_service_is_set_before_use(fabric):
    a, b = fabric.pair()
    assert a.ioctl(SIOCRDSGETTOS) == 0
    a.ioctl(SIOCRDSSETTOS, 32)
    assert a.ioctl(SIOCRDSGETTOS) == (32 if fabric.transport == RDMA else 0)
    deliver(a, b)
    with fails("EINVAL"):
        a.ioctl(SIOCRDSSETTOS, 64)


@case_on(TCP)
def zerocopy_hands_back_each_cookie(fabric):
    a, b = fabric.pair()
    a.set(SO_ZEROCOPY, 1, SOL_SOCKET)
    sent = {100 + n: pattern(size, n) for n, size in enumerate([1, 4096, 50_000, *[100] * 8])}
    for cookie, data in sent.items():
        a.send([(a.process.place(data), len(data))], b.name, MSG_ZEROCOPY,
               [(Cmsg.ZCOPY_COOKIE, struct.pack("I", cookie))])
    drain(b, list(sent.values()), a)
    # The answer carries the acknowledgement, to another socket so that it cannot come between.
    deliver(b, fabric.socket(a.process))
    returned = []

    def all_returned():
        if not error_of(lambda: messages.append(a.receive(flags=MSG_DONTWAIT))):
            count, *cookies = messages[-1].control(Cmsg.ZCOPY_COMPLETION, "9I")
            returned.extend(cookies[:count])
        return len(returned) >= len(sent)

    messages = []
    until(all_returned, "the cookies")
    assert sorted(returned) == list(sent)


@case_on(RDMA)
def zerocopy_is_for_tcp(fabric):
    a, b = fabric.pair()
    a.set(SO_ZEROCOPY, 1, SOL_SOCKET)
    with fails("EOPNOTSUPP"):
        a.send(b"copy", b.name, MSG_ZEROCOPY, [(Cmsg.ZCOPY_COOKIE, bytes(4))])


@case_on(RDMA)
def memory_is_registered_without_a_connection(fabric):
    a = fabric.socket()
    a.free_mr(a.get_mr((a.process.allocate(8192), 8192)))


# Queries

def records(fabric, asker, name, layout):
    """A in the layout stands for an address."""
    layout = "=" + layout.replace("A", "16s" if fabric.ipv6 else "4s")
    query = Info[name + "6" * fabric.ipv6]
    return [struct.unpack_from(layout, record) for record in asker.info(query)]


def port(name):
    return socket.htons(name[1])


@case
def counters_count(fabric):
    a, b = fabric.pair()
    with fails("ENOSPC"):
        a.info(Info.COUNTERS, size=1)
    sent, delivered = a.counters()["send_queued"], b.counters()["recv_delivered"]
    deliver(a, b)
    assert a.counters()["send_queued"] > sent and b.counters()["recv_delivered"] > delivered


@case
def sockets_are_listed(fabric):
    a, b = fabric.pair()
    a.set_buffers(send=30_000, receive=40_000)
    a.connect(b.name)
    assert (30_000, packed(a.name[0]), packed(b.name[0]), port(a.name), port(b.name),
            40_000) in records(fabric, a, "SOCKETS", "IAAHHI")


@case
def waiting_messages_are_listed(fabric):
    a, b = fabric.pair()
    a.send(bytes(123), b.name)
    b.receive(flags=MSG_PEEK)
    assert (123, packed(b.name[0]), packed(a.name[0]), port(b.name),
            port(a.name)) in records(fabric, b, "RECV_MESSAGES", "8xIAAHH")


@remote_case
def unsent_messages_are_listed(fabric):
    a, dead = fabric.socket(), (fabric.nobody, 4000)
    a.send(bytes(123), dead, MSG_DONTWAIT)
    queued = (123, packed(a.name[0]), packed(dead[0]), port(a.name), port(dead))
    assert queued in records(fabric, a, "SEND_MESSAGES", "8xIAAHH")
    assert queued not in records(fabric, a, "RETRANS_MESSAGES", "8xIAAHH")


@remote_case
def connections_are_listed(fabric):
    a, b = fabric.pair()
    exchange(a, b, [1])
    ends = packed(a.name[0]), packed(b.name[0])
    name = b"infiniband" if fabric.transport == RDMA else b"tcp"
    listed = records(fabric, a, "CONNECTIONS", "16xAA16sB")
    assert any((local, remote) == ends and transport.startswith(name + b"\0") and flags & CONNECTED
               for local, remote, transport, flags in listed)
    if fabric.transport == RDMA:
        gids = [packed(end.name[0] if fabric.ipv6 else f"::ffff:{end.name[0]}") for end in (a, b)]
        assert (*ends, *gids) in records(fabric, a, "IB_CONNECTIONS", "AA16s16s")
    else:
        assert ends in records(fabric, a, "TCP_SOCKETS", "A2xA")
