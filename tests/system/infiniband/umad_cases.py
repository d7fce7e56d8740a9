# SPDX-License-Identifier: GPL-2.0-only
"""Runs in a guest, on an active port that talks to itself. Prints the name of each case passed."""

import ctypes
import errno
import fcntl
import os
import signal
import struct
import sys
from contextlib import contextmanager

from user_mad import (ENABLE_PKEY, GET, GET_RESPONSE, HEADER, OUI, UNREGISTER, USER_RMPP, Umad,
                      attribute, mad, path_of)

LID = int(attribute("lid"), 0)
NOBODY = 0x1234
PLAIN, SEGMENTED = 0x0a, 0x31  # Vendors' classes, of which the second may use RMPP.
IS_SM = 1 << 1
FOREVER = 600_000


@contextmanager
def fails(number):
    try:
        yield
    except OSError as error:
        assert error.errno == number, error
    else:
        raise AssertionError(f"no {errno.errorcode[number]}")


def segmented(method, payload, tid=1, kind=0):
    """An active RMPP header, the vendor's, and the payload. opensm too gives it no type."""
    return mad(SEGMENTED, method, tid, size=0,
               rest=struct.pack(">BBBx8xI", 1, kind, 1, OUI) + payload)


def case_abi_version():
    with open("/sys/class/infiniband_mad/abi_version") as file:
        assert file.read() == "5\n"


def case_both_headers():
    for pkeys, size in (False, 56), (True, 64):
        with Umad(pkeys) as umad:
            agent = umad.register(qpn=0)
            umad.send(agent, LID, mad(1, GET, 7, 0x11), qpn=0, timeout=FOREVER)
            answer = umad.receive()
            assert (answer.agent, answer.status, answer.length) == (agent, 0, size + 256)
            assert (answer.mad[3], answer.tid & 0xffffffff, answer.mad[66]) == (GET_RESPONSE, 7, 1)


def case_the_header_is_fixed_by_the_first_agent():
    with Umad(pkeys=False) as umad:
        umad.register()
        with fails(errno.EINVAL):
            fcntl.ioctl(umad.fd, ENABLE_PKEY)


def case_registration():
    with Umad() as umad:
        with fails(errno.EINVAL):
            umad.register(qpn=2)
        with fails(errno.EINVAL):
            umad.register2(flags=2)
        assert struct.unpack_from("I", umad.request, 12) == (USER_RMPP,)
        umad.register(PLAIN, methods=1 << GET)
        with fails(errno.EINVAL):
            umad.register2(PLAIN, methods=1 << GET)
        assert [umad.register() for _ in range(31)] == list(range(1, 32))
        with fails(errno.ENOMEM):
            umad.register()

        fcntl.ioctl(umad.fd, UNREGISTER, struct.pack("I", 5))
        for agent in 5, 32:
            with fails(errno.EINVAL):
                fcntl.ioctl(umad.fd, UNREGISTER, struct.pack("I", agent))
        assert umad.register() == 5
        with fails(errno.ENOTTY):
            fcntl.ioctl(umad.fd, 0x1b7f)


def case_request_and_response():
    gid = bytes.fromhex(attribute("gids/0").replace(":", ""))
    with Umad(pkeys=False) as server, Umad() as client:
        serving, asking = server.register2(PLAIN, methods=1 << GET), client.register()
        for route in None, gid:
            client.send(asking, LID, mad(PLAIN, GET, 9, rest=b"ask"), timeout=FOREVER, gid=route)
            request = server.receive()
            assert request[:8] == (serving, 0, 320, 1, LID, bool(route), route or bytes(16), 0)
            assert request.mad[24:27] == b"ask" and request.tid >> 32
            server.send(serving, LID, mad(PLAIN, GET_RESPONSE, request.tid, rest=b"say"), gid=route)
            assert client.receive().mad[24:27] == b"say"


def case_pkey_index():
    """The test's partition is the second entry, and the third is empty."""
    with Umad() as umad:
        agent = umad.register(PLAIN, methods=1 << GET)
        for index in 2, 1:
            umad.send(agent, LID, mad(PLAIN, GET, index), pkey_index=index)
        request = umad.receive()
        assert (request.tid & 0xffffffff, request.pkey_index) == (1, 1)


def case_timeout_and_retries():
    with Umad() as server, Umad() as client:
        server.register(PLAIN, methods=1 << GET)
        agent = client.register()
        client.send(agent, LID, mad(PLAIN, GET, 3), timeout=200, retries=2)
        timeout = client.receive()
        assert (timeout.agent, timeout.status, timeout.lid) == (agent, errno.ETIMEDOUT, LID)
        assert [server.receive().mad[:24] for _ in range(3)] == [timeout.mad] * 3
        with fails(errno.EAGAIN):
            os.read(server.fd, 320)


def case_bad_writes():
    with Umad() as umad:
        agent = umad.register()
        umad.send(agent, NOBODY, mad(PLAIN, GET), timeout=FOREVER)
        with fails(errno.EINVAL):
            umad.send(agent, NOBODY, mad(PLAIN, GET), timeout=FOREVER)
        for data in mad(PLAIN, GET, 2)[:30], mad(PLAIN, GET, 2, size=300):
            with fails(errno.EINVAL):
                umad.send(agent, NOBODY, data)
        with fails(errno.EINVAL):
            umad.send(32, NOBODY, mad(PLAIN, GET, 2))
        with fails(errno.EIO):
            umad.send(agent + 1, NOBODY, mad(PLAIN, GET, 2))


def case_rmpp_by_the_kernel():
    payload = os.urandom(10_001)
    with Umad() as server, Umad() as client:
        serving = server.register(SEGMENTED, methods=1 << GET, rmpp=1)
        asking = client.register(rmpp=1)
        client.send(asking, LID, mad(SEGMENTED, GET, rest=struct.pack(">12xI", OUI)),
                    timeout=FOREVER)
        server.send(serving, LID, segmented(GET_RESPONSE, payload, server.receive().tid),
                    timeout=FOREVER)
        assert client.ready()
        with fails(errno.EINVAL):
            os.read(client.fd, 319)
        first = ctypes.create_string_buffer(320)
        assert ctypes.CDLL(None, use_errno=True).read(client.fd, first, 320) == -1
        assert ctypes.get_errno() == errno.ENOSPC
        assert HEADER.unpack_from(first)[4] == 64 + 40 + len(payload)
        assert first.raw[104:] == payload[:216]
        assert client.receive(40 + len(payload)).mad[40:] == payload


def case_rmpp_by_the_user():
    """The receiver sees the first segment as it is, and the sender may repeat its ID."""
    with Umad() as server, Umad() as client:
        server.register2(SEGMENTED, methods=1 << GET, rmpp=1, flags=USER_RMPP)
        agent = client.register2(SEGMENTED, rmpp=1, flags=USER_RMPP)
        for fill in b"a", b"b":
            segment = segmented(GET, fill * 216, kind=1)
            client.send(agent, LID, segment, timeout=FOREVER)
            assert server.receive().mad[16:] == segment[16:]


def case_issm():
    def is_sm():
        return int(attribute("cap_mask"), 0) & IS_SM

    def interrupt(*arguments):
        raise InterruptedError(errno.EINTR, "alarm")

    assert not is_sm()
    first = os.open(path_of("issm"), os.O_RDWR)
    assert is_sm()
    with fails(errno.EAGAIN):
        os.open(path_of("issm"), os.O_RDWR | os.O_NONBLOCK)
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    with fails(errno.EINTR):
        os.open(path_of("issm"), os.O_RDWR)
    os.close(first)
    assert not is_sm()


def case_removal():
    """It comes last."""
    with Umad() as umad:
        issm = os.open(path_of("issm"), os.O_RDWR)
        agent = umad.register()
        umad.send(agent, NOBODY, mad(PLAIN, GET), timeout=FOREVER)
        assert os.system("rdma link delete rxe_ib0") == 0
        assert umad.ready()
        with fails(errno.EIO):
            os.read(umad.fd, 320)
        with fails(errno.EIO):
            umad.send(agent, NOBODY, mad(PLAIN, GET, 2))
        with fails(errno.EPIPE):
            umad.register()
        os.close(issm)


def limit_of_sends():
    with Umad() as umad:
        agent = umad.register(rmpp=1)
        for tid in range(15):
            umad.send(agent, NOBODY, segmented(GET, bytes(8 << 20), tid), timeout=FOREVER,
                      retries=1000)
        with fails(errno.ENOMEM):
            umad.send(agent, NOBODY, segmented(GET, bytes(8 << 20), 99), timeout=FOREVER)


def limit_of_requests():
    """Past 8 MiB they are dropped, while an answer still gets in."""
    with Umad() as server, Umad() as client:
        server.register(SEGMENTED, methods=1 << GET, rmpp=1)
        asking = client.register(rmpp=1)
        for tid in range(10):
            client.send(asking, LID, segmented(GET, bytes(1 << 20), tid), timeout=3000)
            client.receive()
        server.send(server.register(), LID, mad(4, GET, attribute=1), timeout=FOREVER)
        assert [server.receive(2 << 20).mad[3] for _ in range(9)] == [GET] * 8 + [GET_RESPONSE]


for name, function in list(globals().items()):
    if name.startswith(sys.argv[1]):
        function()
        print(name, flush=True)
