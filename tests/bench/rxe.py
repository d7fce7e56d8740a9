# SPDX-License-Identifier: GPL-2.0-only
"""rdma_rxe against inbox's, by perftest between two guests of one CPU each.

The speed of a shared host drifts, by half within minutes. So both stacks run in the same guests,
all rounds of a row follow each other, and the stack that goes first alternates.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median
from typing import Literal

from lab import Endpoint, Lab, NodeSpec, Stack

from .programs import iperf3, perftest, perftest_figure
from .report import GBITS, MESSAGES, MICROSECONDS, Check, Comparison, Report, Unit, turns

LATENCY_ITERATIONS = 2000
MANY_QPS_SHARE = 0.7

SIZES = [64, 512, 4096, 16384, 65536, 1 << 20]
# perftest ends only when its queue has drained, so large messages get a shorter one.
MAX_DEPTH = 128
MAX_QUEUED_BYTES = 8 << 20

# perftest's heading, and the factor to our unit. Its megabytes, of 2^20 bytes, have more digits
# than its gigabits.
FIGURES = {
    GBITS: ("BW average[MB/sec]", 2**20 * 8 / 1e9),
    MESSAGES: ("MsgRate[Mpps]", 1e6),
    MICROSECONDS: ("t_typical[usec]", 1),
}


@dataclass(frozen=True)
class Row:
    name: str
    command: str
    unit: Unit
    target: float | None
    offload: bool = True
    mtu: int = 1500
    server: Literal["alike", "inbox", "itself"] = "alike"
    heading: str = ""
    """Of perftest's figure, if not the usual one for the unit."""


WRITE = Row("write-offload", "ib_write_bw -s 65536", GBITS, target=8)
LATENCY = Row("latency", "ib_send_lat -s 64", MICROSECONDS, target=1 / 0.6)
COMPARED = [
    WRITE,
    Row("send", "ib_send_bw -s 65536", GBITS, target=8),
    Row("read", "ib_read_bw -s 65536", GBITS, target=6),
    replace(WRITE, name="write", target=3, offload=False),
    replace(WRITE, name="write-jumbo", target=4, mtu=9000),
    replace(WRITE, name="write-local", target=5, server="itself"),
    Row("small-write", "ib_write_bw -s 64", MESSAGES, target=1),
    Row("small-lists", "ib_write_bw -s 64 -l 32", MESSAGES, target=4),
    LATENCY,
    replace(LATENCY, name="latency-99", target=1, heading="99% percentile[usec]"),
    replace(WRITE, name="write-to-inbox", target=1, server="inbox"),
]
MANY_QPS = Row("many-qps", f"{WRITE.command} -q 1000 -t 2", GBITS, None)
CURVES = Row("sizes", "ib_write_bw", GBITS, None)
ROWS = [MANY_QPS, CURVES, *COMPARED]


def figure(output: str, unit: Unit, heading: str = "") -> float:
    usual, factor = FIGURES[unit]
    return perftest_figure(output, heading or usual) * factor


def measure(server: Endpoint, client: Endpoint, row: Row, seconds: int) -> float:
    # Only a counted run reports its median latency.
    length = f"-n {LATENCY_ITERATIONS}" if row.unit is MICROSECONDS else f"-D {seconds}"
    _, result = perftest(client if row.server == "itself" else server, client,
                         f"{row.command} {length}")
    return figure(result.stdout, row.unit, row.heading)


def set_link(lab: Lab, row: Row) -> None:
    lab.each(lambda node: node.set_mtu(row.mtu))
    lab.each(lambda node: node.set_offload(row.offload))


def of_size(size: int) -> Row:
    """In messages, of which perftest prints more digits than of a small bandwidth."""
    depth = min(MAX_DEPTH, MAX_QUEUED_BYTES // size)
    return replace(CURVES, command=f"{CURVES.command} -s {size} -t {depth}",
                   unit=MESSAGES if size < 4096 else GBITS)


def compare(report: Report, server: Endpoint, client: Endpoint, rows: list[Row], rounds: int,
            seconds: int, prepare: Callable[[Row], None]) -> None:
    """Fill in the report. prepare() gets the link ready for a row."""
    def take(row: Row, stack: Stack) -> float:
        for end, wanted in (server, "inbox" if row.server == "inbox" else stack), (client, stack):
            if end.stack != wanted:
                end.use_stack(wanted)
        prepare(row)
        return measure(server, client, row, seconds)

    if MANY_QPS in rows:
        shares = [take(MANY_QPS, "weft") / take(WRITE, "weft") for _ in range(rounds)]
        report.checks.append(Check(
            MANY_QPS.name, f"{median(shares):.0%} ({min(shares):.0%}-{max(shares):.0%}) of the "
            "bandwidth over one QP", f"at least {MANY_QPS_SHARE:.0%}",
            missed=median(shares) < MANY_QPS_SHARE))

    for size in SIZES if CURVES in rows else []:
        row = of_size(size)
        for turn in turns(rounds):
            value = take(row, turn.stack) * (size * 8 / 1e9 if row.unit is MESSAGES else 1)
            report.plot(turn.stack, size, value)
            turn.tell(f"size {size}", value, GBITS)
            if turn.stack == "weft":
                report.plot("tcp", size, iperf3(server, client, seconds, size))

    for row in rows:
        if row in COMPARED:
            comparison = Comparison(row.name, row.command, row.unit, row.target)
            for turn in turns(rounds):
                comparison.add(turn, take(row, turn.stack))
            report.comparisons.append(comparison)

    prepare(WRITE)
    report.tcp += [iperf3(server, client, seconds) for _ in range(rounds)]


def run(rows: list[Row], kernel: str, rounds: int, seconds: int) -> Report:
    with Lab([NodeSpec(kernel=kernel, cpus=1)] * 2, debug=False) as lab:
        server, client = lab.nodes
        report = Report(f"rxe: two guests of one CPU, Linux {server.release}, MTU 1500, "
                        f"{rounds} x {seconds} s", [])
        compare(report, server, client, rows, rounds, seconds, lambda row: set_link(lab, row))
        lab.check()
    return report
