# SPDX-License-Identifier: GPL-2.0-only
"""What rxe's wire code costs on the host's own CPU, which prices it otherwise than a guest's."""

import tempfile
from dataclasses import dataclass

from lab import host

from .report import Report, Unit

NANOSECONDS = Unit("ns", 1, lower_is_better=True)
SOURCES = ["tests/bench/native.c", "kernel/rxe/icrc.c", "kernel/rxe/wire.c"]


@dataclass(frozen=True)
class Row:
    name: str


ROWS = [Row("wire-code")]


def run(rows: list[Row], kernel: str, rounds: int, seconds: int) -> Report:
    samples: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/native"
        host.run(["gcc", "-O2", "-Wall", "-Werror", "-Ikernel", "-o", program, *SOURCES, "-lisal"],
                 cwd=host.TREE)
        for _ in range(rounds):
            for step, time in map(str.split, host.run([program]).splitlines()):
                samples.setdefault(step, []).append(float(time))
    return Report(f"native: on the host, for a packet of 1,024 bytes, {rounds} rounds", [],
                  notes=[f"{step}: {NANOSECONDS.summarise(times)} {NANOSECONDS.name}"
                         for step, times in samples.items()])
