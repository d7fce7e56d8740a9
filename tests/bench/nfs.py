# SPDX-License-Identifier: GPL-2.0-only
"""NFS 4.2 against inbox's, by fio between two guests of one CPU each, at MTU 1500.

    stack-*    all of Weft against all of inbox
    server-*   the two servers on Weft's rxe

Each setup has a pair of guests to itself, and the client is always the kernel's. The speed of a
shared host drifts, so the setups run close together, and the order alternates.
"""

import json
import sys
from dataclasses import dataclass

from lab import Lab, Node, NodeSpec, Stack, nfs

from .report import GBITS, OPERATIONS, Comparison, Report, Unit

# The stacks of rxe and of the server, and the transport.
Setup = tuple[Stack, Stack, str]
WEFT: Setup = ("weft", "weft", "rdma")
INBOX: Setup = ("inbox", "inbox", "rdma")
INBOX_ON_WEFT: Setup = ("weft", "inbox", "rdma")
TCP: Setup = ("inbox", "inbox", "tcp")

FILE_SIZE = "64M"
FIO = (f"fio --name=bench --filename=/mnt/file --size={FILE_SIZE} --direct=1 --ioengine=libaio "
       "--time_based --ramp_time=1 --output-format=json")


@dataclass(frozen=True)
class Load:
    name: str
    options: str
    unit: Unit


@dataclass(frozen=True)
class Row:
    name: str
    load: Load
    target: float
    rival: Setup


LOADS = [Load("read", "--rw=read --bs=1M --iodepth=4", GBITS),
         Load("write", "--rw=write --bs=1M --iodepth=4", GBITS),
         Load("random", "--rw=randread --bs=4K --iodepth=16", OPERATIONS)]
ROWS = [Row(f"{name}-{load.name}", load, target if load.unit is GBITS else 1, rival)
        for load in LOADS
        for name, rival, target in [("stack", INBOX, 5), ("server", INBOX_ON_WEFT, 1)]]


def prepare(server: Node, client: Node, setup: Setup) -> None:
    nfs.serve(server, setup[1])
    server.run(f"head -c {FILE_SIZE} /dev/zero >{nfs.EXPORT}/file")
    nfs.mount(client, server, options="rsize=1048576,wsize=1048576", proto=setup[2])


def measure(client: Node, load: Load, seconds: int) -> float:
    job, = json.loads(client.run(f"{FIO} {load.options} --runtime={seconds}").stdout)["jobs"]
    done = job["write" if load.name == "write" else "read"]
    return float(done["bw_bytes"] * 8 / 1e9 if load.unit is GBITS else done["iops"])


def run(rows: list[Row], kernel: str, rounds: int, seconds: int) -> Report:
    setups = [WEFT, *sorted({row.rival for row in rows}, reverse=True), TCP]
    loads = [load for load in LOADS if any(row.load is load for row in rows)]
    samples: dict[tuple[Load, Setup], list[float]] = {}
    with Lab([NodeSpec(kernel, setup[0]) for setup in setups for _ in range(2)],
             debug=False) as lab:
        lab.each(lambda node: node.set_offload(True))
        servers, clients = (dict(zip(setups, lab.nodes[first::2])) for first in (0, 1))
        for setup in setups:
            prepare(servers[setup], clients[setup], setup)
        for number in range(1, rounds + 1):
            for load in loads:
                for setup in setups if number % 2 else reversed(setups):
                    value = measure(clients[setup], load, seconds)
                    samples.setdefault((load, setup), []).append(value)
                    print(f"round {number} of {rounds}: {load.name} on {'/'.join(setup)} "
                          f"{load.unit.show(value)} {load.unit.name}", file=sys.stderr)
            lab.check()
        release = lab.nodes[0].release

    return Report(
        f"nfs: two guests of one CPU, Linux {release}, MTU 1500, offload on, "
        f"{rounds} x {seconds} s",
        [Comparison(row.name, f"fio {row.load.options}", row.load.unit, row.target,
                    {"weft": samples[row.load, WEFT], "inbox": samples[row.load, row.rival]})
         for row in rows],
        notes=[f"NFS over TCP, {load.name}: {load.unit.summarise(samples[load, TCP])} "
               f"{load.unit.name}" for load in loads])
