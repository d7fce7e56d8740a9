# SPDX-License-Identifier: GPL-2.0-only
"""Runs in a guest: sends each LID that it is given responses that nobody has asked for."""

import struct
import sys

from user_mad import GET_RESPONSE, OUI, Umad, mad

# Subnet management, administration, performance, ibping's, and one that nobody serves.
CLASSES = [0x01, 0x03, 0x04, 0x32, 0x0b]
TRAP_REPRESS, REPORT_RESPONSE = 0x07, 0x86

with Umad() as umad:
    agents = [umad.register(qpn=qpn) for qpn in (0, 1)]
    tid = 0
    for lid in map(int, sys.argv[1:]):
        for management_class in CLASSES:
            for method in GET_RESPONSE, TRAP_REPRESS, REPORT_RESPONSE:
                qpn, tid = int(management_class != 1), tid + 1
                umad.send(agents[qpn], lid, qpn=qpn, data=mad(
                    management_class, method, tid, 0x12, struct.pack(">12xI", OUI)))
    # This takes the same way, so they have all left when its answer is here.
    for qpn, management_class in enumerate([1, 4]):
        umad.send(agents[qpn], lid, mad(management_class, 1, attribute=0x12), qpn, timeout=60_000)
        assert umad.receive().status == 0
print(tid)
