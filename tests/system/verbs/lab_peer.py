# SPDX-License-Identifier: GPL-2.0-only
"""A RoCEv2 peer that a test plays by hand, from the lab's own address on the test network.

Its other half is programs/staged/target.c.
"""

import socket
import struct
import zlib
from dataclasses import dataclass

from lab import Lab, network

ROCE_PORT = 4791
ADDRESS = network.address(network.HOST)
FIRST_PSN = 1000
QKEY = 0x11223344
MTU = 1024
PATIENCE = 60

SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_ONLY = 0x00, 0x01, 0x02, 0x04
WRITE_FIRST, WRITE_ONLY, READ, FETCH_ADD = 0x06, 0x0a, 0x0c, 0x14
READ_ONLY, ACKNOWLEDGE = 0x10, 0x11
UC, UD = 0x20, 0x60

ACK, NAK_SEQUENCE, NAK_INVALID, NAK_ACCESS = 0x1f, 0x60, 0x61, 0x62

IP_MTU_DISCOVER, IP_PMTUDISC_DO = 10, 2


def bth(opcode: int, qpn: int, psn: int = FIRST_PSN, pkey: int = 0xffff, version: int = 0,
        pad: int = 0, migrated: bool = False) -> bytes:
    """It asks for an acknowledgement, unless it is one."""
    ask = opcode not in (READ_ONLY, ACKNOWLEDGE)
    flags = migrated << 6 | pad << 4 | version
    return struct.pack("!BBHII", opcode, flags, pkey, qpn, ask << 31 | psn)


def reth(address: int, rkey: int, length: int) -> bytes:
    return struct.pack("!QII", address, rkey, length)


def aeth(syndrome: int) -> bytes:
    return struct.pack("!I", syndrome << 24)


def deth(qkey: int = QKEY) -> bytes:
    return struct.pack("!II", qkey, 0x123)


@dataclass(frozen=True)
class Packet:
    opcode: int
    psn: int
    asks_for_ack: bool
    body: bytes

    @property
    def syndrome(self) -> int:
        """Any count of credits reads as ACK."""
        assert self.opcode == ACKNOWLEDGE
        return max(self.body[0], ACK)


class Peer:
    """It talks to the lab's first node, and to nothing else."""

    def __init__(self, lab: Lab, address: str = ADDRESS) -> None:
        self._address, self._node = address, lab.nodes[0].addr
        self._socket = lab.new_socket(socket.SOCK_DGRAM)
        # The ICRC covers the IP ID. Linux leaves it at 0 with this, if a socket is not connected.
        self._socket.setsockopt(socket.IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO)
        self._socket.settimeout(PATIENCE)
        self._socket.bind((address, ROCE_PORT))

    def close(self) -> None:
        self._socket.close()

    def icrc(self, packet: bytes) -> bytes:
        """What may change on the way counts as all ones."""
        size = 8 + len(packet) + 4
        ip = struct.pack("!BBHHHBBH4s4s", 0x45, 0xff, 20 + size, 0, 0x4000, 0xff, 17, 0xffff,
                         socket.inet_aton(self._address), socket.inet_aton(self._node))
        udp = struct.pack("!4H", ROCE_PORT, ROCE_PORT, size, 0xffff)
        return struct.pack("<I", zlib.crc32(b"\xff" * 8 + ip + udp + packet[:4] + b"\xff"
                                            + packet[5:]))

    def send(self, packet: bytes, icrc: bytes | None = None) -> None:
        self._socket.sendto(packet + (self.icrc(packet) if icrc is None else icrc),
                            (self._node, ROCE_PORT))

    def receive(self) -> Packet:
        data = self._socket.recv(8192)
        (word,) = struct.unpack_from("!I", data, 8)
        return Packet(data[0], word & 0xffffff, bool(word >> 31), data[12:-4])
