# SPDX-License-Identifier: GPL-2.0-only
"""Soft InfiniBand.

    ib-write*   through the switch, against inbox's rxe on the same Ethernet with no switch
    ib-scale    what the switch spends on a fabric of 6,480 nodes, against one of 648
"""

import socket
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from lab import Lab, NodeSpec, Stack, infiniband, topology
from lab.network import Network
from lab.soft_port import Attribute, SoftPort

from .programs import perftest
from .report import GBITS, Check, Comparison, Report, turns
from .rxe import figure

COMMAND = "ib_write_bw -s 65536"
LIDS_PER_BLOCK = 64

# The aim is 1. The rest is room for longer paths, larger tables and the caches of the CPU.
MAX_GROWTH = 1.5


@dataclass(frozen=True)
class Row:
    name: str
    options: str = ""


WRITES = [Row("ib-write"), Row("ib-write-1024", "--mtu 1024")]
SCALE = Row("ib-scale")
ROWS = [*WRITES, SCALE]


def compare_writes(rows: list[Row], kernel: str, rounds: int, seconds: int) -> list[Comparison]:
    comparisons = [Comparison(row.name, f"{COMMAND} {row.options}", GBITS, 1) for row in rows]
    stacks: list[Stack] = ["weft", "inbox"]
    specs = [NodeSpec(kernel, stack) for stack in stacks for _ in range(2)]
    with Lab(specs, debug=False) as lab, infiniband.Switch(lab):
        pairs = {"weft": lab.nodes[:2], "inbox": lab.nodes[2:]}
        lab.each(lambda node: node.set_offload(True))
        for node in pairs["weft"]:
            infiniband.plug(node)
        infiniband.start_opensm(lab.nodes[0])
        for node in pairs["weft"]:
            infiniband.wait_for_state(node, "ACTIVE")

        for turn in turns(rounds):
            server, client = pairs[turn.stack]
            for comparison in comparisons:
                _, result = perftest(server, client, f"{comparison.command} -D {seconds}",
                                     device=infiniband.DEVICE if turn.stack == "weft" else "rxe0")
                comparison.add(turn, figure(result.stdout, GBITS))
        lab.check()
    return comparisons


def sweep(network: Network, tree: topology.Topology, folder: Path) -> tuple[float, float]:
    """Find every node and fill every table. Returns the switch's us and bytes for each port."""
    with infiniband.Switch(network, options="--ports 1") as empty:
        base = empty.memory
    with (infiniband.Switch(network, tree.write(folder / "tree")) as switch,
          network.new_socket(socket.SOCK_DGRAM) as udp):
        port = SoftPort(udp, 1, tree.hosts[0]).plug()
        nodes = port.discover()
        seconds = switch.cpu_seconds
        port.say_hello()
        for path, kind in nodes.values():
            for block in range(len(nodes) // LIDS_PER_BLOCK + 1 if kind == 2 else 0):
                port.ask(path, Attribute.LINEAR_TABLE, block, bytes([1] * LIDS_PER_BLOCK))
        return 1e6 * seconds / len(tree.cables), (switch.memory - base) / len(tree.cables)


def check_scale(rounds: int) -> list[Check]:
    trees = [topology.fat_tree(36, 18, 18), topology.fat_tree(18, 18, 18, pods=20)]
    with closing(Network(0)) as network, tempfile.TemporaryDirectory() as folder:
        network.connect()
        costs = [[sweep(network, tree, Path(folder)) for tree in trees] for _ in range(rounds)]

    checks = []
    for index, what in enumerate(["us to load and sweep", "bytes"]):
        small, large = (median(each[size][index] for each in costs) for size in (0, 1))
        checks.append(Check(SCALE.name, f"{what} for each port: {small:.0f} among 648 nodes, "
                            f"{large:.0f} among 6,480, {large / small:.2f}x",
                            f"at most {MAX_GROWTH}x", missed=large / small > MAX_GROWTH))
    return checks


def run(rows: list[Row], kernel: str, rounds: int, seconds: int) -> Report:
    writes = [row for row in rows if row in WRITES]
    return Report(f"ib: two guests of one CPU, MTU 1500, offload on, {rounds} x {seconds} s",
                  compare_writes(writes, kernel, rounds, seconds) if writes else [],
                  checks=check_scale(rounds) if SCALE in rows else [])
