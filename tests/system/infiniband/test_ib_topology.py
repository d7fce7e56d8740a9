# SPDX-License-Identifier: GPL-2.0-only
"""Topology files, in the shapes that dumps of real fabrics have."""

import re
import struct
import subprocess

import pytest

from lab import tools
from lab.soft_port import Attribute

MODERN = """\
ibwarn: [812] _do_madrpc: recv failed: Connection timed out
#
# Topology file: generated on Fri Jan  2 03:04:05 2026
#

vendid=0x2c9
devid=0xd2f2
sysimgguid=0xa0
switchguid=0xa1(a1)
Switch\t65 "S-00000000000000a1"\t\t# "MF0;leaf # 1:"big"/U1" enhanced port 0 lid 73 lmc 0
[1]\t"H-00000000000000b0"[1](b1) \t\t# "node1 mlx5_0" lid 4 4xNDR
[65]\t"H-00000000000000c0"[2](c2) \t\t# "store 4xSDR" lid 9 2xHDR s=4 w=16 v=3

caguid=0xb0
Ca\t1 "H-00000000000000b0"\t\t# "node1 mlx5_0"
[1](b1) \t"S-00000000000000a1"[1]\t\t# lid 4 lmc 0 "MF0;leaf # 1:"big"/U1" lid 73 4xNDR

caguid=0xc0
Ca\t2 "H-00000000000000c0"\t\t# "store 4xSDR"
[2](c2) \t"S-00000000000000a1"[65]\t\t# lid 9 lmc 0 "MF0;leaf # 1:"big"/U1" lid 73 2xHDR
"""

GROUPED = """\
Chassis 1 (guid 0xa0)
Hostname: core

# Spine Nodes
switchguids=0xa1\t# ISR9288 Spine 1 Chip 1
Switch  24 "S-00000000000000a1"   # ISR9288 sFB-12 base port 0 lid 6 lmc 0
[1][ext 13]  "H-00000000000000b0"[1]   # "node1 HCA-1" lid 4 4xDDR
[2]  "R-00000000000000d0"[1](d1)   # "gateway" lid 5 12xFDR10

Non-Chassis Nodes

hcaguids=0xb0
Hca  2 "H-00000000000000b0"   # node1 HCA-1
rtguid=0xd0
Rt  1 "R-00000000000000d0"   # "gateway"
"""

BARE = 'Switch 8 "leaf"\n[1] "node1"[1]\n[2] "other"[1] w=4\nHca 1 "node1"\nHca 1 "other"'


class Text(str):
    def write(self, path):
        path.write_bytes(self.encode())
        return path


def cables(switch):
    return re.findall(r'^\w+ +(\d+) "(.*)"  \w+ +(\w+) +\w+ +(\d+) "(.*)"', switch.control("ports"),
                      re.M)


@pytest.mark.parametrize("save", [
    str, lambda text: "\ufeff" + text.replace("\n", " \r\n"), lambda text: text.expandtabs()],
    ids=["plain", "windows", "spaces"])
def test_a_modern_dump(bench, save):
    leaf = 'MF0;leaf # 1:"big"/U1'
    assert cables(bench.start(Text(save(MODERN)))) == [("1", leaf, "4xNDR", "1", "node1 mlx5_0"),
                                                       ("65", leaf, "2xHDR", "2", "store 4xSDR")]
    port = bench.port(1).plug()
    assert struct.unpack_from(">2xBBQQQ2xH5x3s", port.ask([1], Attribute.NODE_INFO).data) == (
        2, 65, 0xa0, 0xa1, 0xa1, 0xd2f2, b"\0\x02\xc9")
    assert struct.unpack_from(">12xQQ", port.ask([1, 65], Attribute.NODE_INFO).data) == (0xc0, 0xc2)
    assert [port.ask(path, Attribute.PORT_INFO).data[17] for path in ([1], [1, 65])] == [73, 9]
    assert port.ask([1], Attribute.SWITCH_INFO).data[16] & 0x08


@pytest.mark.parametrize("text, expected", [
    (GROUPED, [("1", "ISR9288 sFB-12", "4xDDR", "1", "node1 HCA-1"),
               ("2", "ISR9288 sFB-12", "12xQDR", "1", "gateway")]),
    (BARE, [("1", "leaf", "4xQDR", "1", "node1"), ("2", "leaf", "4xQDR", "1", "other")]),
], ids=["grouped", "bare"])
def test_an_old_or_a_bare_one(bench, text, expected):
    assert cables(bench.start(Text(text))) == expected


@pytest.mark.parametrize("text, complaint", [
    ("", "1: the file ends without a Switch"),
    (BARE + "\nnonsense", '6: "nonsense" is not what ibnetdiscover writes'),
    (BARE.replace('Hca 1 "other"', ""), '3: there is no node "other"'),
    (BARE.replace("[2]", "[9]"), '3: "leaf" has no port 9; line 1 gives it 8'),
    (BARE.replace("[2]", "[1]"), '3: port 1 of "leaf" already has a cable'),
    (BARE.replace('"other"[1]', '"leaf"[2]'), "3: a cable cannot lead to its own port"),
    (BARE + '\nCa 1 "leaf"', "6: the node of line 1 has the same name"),
    (MODERN.replace("caguid=0xc0", "caguid=0xb0"), "19: the node of line 15 has the same GUID"),
    (BARE.replace("8", "255"), "1: a node has from 1 to 254 ports"),
    ('[1] "a"[1]', "1: a port comes before any"),
    ("caguid=0x" + "f" * 17, "1: expected = and a hexadecimal number"),
    (BARE.encode("utf-16-le").decode(), "1: is binary or UTF-16"),
], ids=range(12))
def test_an_error_names_its_line(tmp_path, text, complaint):
    path = Text(text).write(tmp_path / "file")
    done = subprocess.run([tools.folder() / "weft-switchd", "--check", "--topology", path],
                          capture_output=True, text=True)
    assert done.returncode == 1 and f"{path}:{complaint}" in done.stderr
