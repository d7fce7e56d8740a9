# SPDX-License-Identifier: GPL-2.0-only
"""kdapltest on Weft, against dapltest on inbox and against ib_write_bw on Weft.

All three write 64 KiB at a time, 128 deep, in the same two guests of one CPU, at MTU 1500.
"""

import re
from statistics import median

from lab import Lab, NodeSpec, Stack, dapl

from . import rxe
from .programs import OutputError
from .report import GBITS, Check, Comparison, Report, turns

SIZE = 65536
VERBS = f"ib_write_bw -s {SIZE}"
SHARE_OF_VERBS = 0.9

ROWS = [rxe.Row("dapl-offload", VERBS, GBITS, target=3),
        rxe.Row("dapl", VERBS, GBITS, target=3, offload=False)]


def figure(output: str) -> float:
    """Of either program, in Gb/s.

    dapltest prints 30.01 as 30.1, which matters less in its operations than in its megabytes.
    """
    if ours := re.search(r"^Bandwidth: .* (\d+) bytes in (\d+) us", output, re.MULTILINE):
        return int(ours[1]) * 8 / int(ours[2]) / 1e3
    if theirs := re.search(r"^ *Operation Throughput *: ([\d.]+) ops/sec", output, re.MULTILINE):
        return float(theirs[1]) * SIZE * 8 / 1e9
    raise OutputError("bandwidth", output)


def measure(lab: Lab, stack: Stack, gigabits: float) -> float:
    server, client = map(dapl.Kdapltest if stack == "weft" else dapl.Dapltest, lab.nodes)
    iterations = round(gigabits * 1e9 / 8 / SIZE)
    with server.serving(client):
        return figure(client.ask(server, "P", f"-i {iterations} -p 128 RW {SIZE}"))


def run(rows: list[rxe.Row], kernel: str, rounds: int, seconds: int) -> Report:
    shares: dict[str, list[float]] = {row.name: [] for row in rows}
    with Lab([NodeSpec(kernel=kernel, cpus=1)] * 2, debug=False) as lab:
        dapl.install(lab)
        report = Report(f"dapl: two guests of one CPU, Linux {lab.nodes[0].release}, MTU 1500, "
                        f"{rounds} x {seconds} s",
                        [Comparison(row.name, f"[k]dapltest -T P RW {SIZE}", GBITS, row.target)
                         for row in rows])
        for turn in turns(rounds):
            lab.each(lambda node: node.use_stack(turn.stack))
            for row, comparison in zip(rows, report.comparisons):
                rxe.set_link(lab, row)
                # The tests count operations, so the speed of the verbs sets their length.
                verbs = rxe.measure(lab.nodes[0], lab.nodes[1], row, seconds)
                value = measure(lab, turn.stack, verbs * seconds)
                comparison.add(turn, value)
                if turn.stack == "weft":
                    shares[row.name].append(value / verbs)
        lab.check()
    report.checks = [Check(f"{name}-verbs", f"{median(share):.0%} of ib_write_bw",
                           f"at least {SHARE_OF_VERBS:.0%}", median(share) < SHARE_OF_VERBS)
                     for name, share in shares.items()]
    return report
