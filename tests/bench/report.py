# SPDX-License-Identifier: GPL-2.0-only
"""Samples, what they say of a target, and the table and the JSON that show it."""

import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from statistics import median

from lab import Stack

JSON_FORMAT = 1


@dataclass(frozen=True)
class Unit:
    name: str
    decimals: int
    lower_is_better: bool = False

    def show(self, value: float) -> str:
        return f"{value:.{self.decimals}f}"

    def summarise(self, samples: list[float]) -> str:
        return (f"{self.show(median(samples))} "
                f"({self.show(min(samples))}-{self.show(max(samples))})")


GBITS = Unit("Gb/s", 3)
MESSAGES = Unit("msg/s", 0)
OPERATIONS = Unit("op/s", 0)
MICROSECONDS = Unit("us", 1, lower_is_better=True)


def _verdict(target: str, missed: bool) -> str:
    return f"{target}: {'MISSED' if missed else 'met'}" if target else "-"


@dataclass(frozen=True)
class Turn:
    number: int
    rounds: int
    stack: Stack

    def tell(self, name: str, value: float, unit: Unit) -> None:
        print(f"round {self.number} of {self.rounds}: {self.stack} {name} {unit.show(value)} "
              f"{unit.name}", file=sys.stderr)


def turns(rounds: int) -> Iterator[Turn]:
    """Both stacks in each round. They take turns to go first."""
    stacks: list[Stack] = ["weft", "inbox"]
    for number in range(1, rounds + 1):
        yield from (Turn(number, rounds, stack) for stack in stacks)
        stacks.reverse()


@dataclass
class Comparison:
    name: str
    command: str
    unit: Unit
    target: float | None
    samples: dict[Stack, list[float]] = field(default_factory=lambda: {"weft": [], "inbox": []})

    def add(self, turn: Turn, value: float) -> None:
        self.samples[turn.stack].append(value)
        turn.tell(self.name, value, self.unit)

    @property
    def gain(self) -> float:
        """How many times better Weft's median is than inbox's."""
        weft, inbox = median(self.samples["weft"]), median(self.samples["inbox"])
        return inbox / weft if self.unit.lower_is_better else weft / inbox

    @property
    def missed(self) -> bool:
        return self.target is not None and self.gain < self.target

    def cells(self) -> list[str]:
        verdict = _verdict(f"{self.target:.3g}x" if self.target else "", self.missed)
        return [self.name, self.command, self.unit.name, self.unit.summarise(self.samples["weft"]),
                self.unit.summarise(self.samples["inbox"]), f"{self.gain:.2f}x", verdict]


@dataclass(frozen=True)
class Check:
    """A target that is not a ratio to inbox."""

    name: str
    seen: str
    target: str
    missed: bool

    def cells(self) -> list[str]:
        return [self.name, self.seen, _verdict(self.target, self.missed)]


@dataclass
class Report:
    setting: str
    comparisons: list[Comparison]
    tcp: list[float] = field(default_factory=list)
    """In Gb/s."""
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    curves: dict[str, dict[int, list[float]]] = field(default_factory=dict)
    """In Gb/s, for "weft", "inbox" and "tcp", by the size of a message."""

    def plot(self, curve: str, size: int, gigabits: float) -> None:
        self.curves.setdefault(curve, {}).setdefault(size, []).append(gigabits)

    @property
    def missed(self) -> list[str]:
        return ([line.name for line in self.comparisons if line.missed]
                + [line.name for line in self.checks if line.missed])


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def render(report: Report) -> str:
    lines = [report.setting]
    if report.comparisons:
        lines += ["Each figure is the median (lowest-highest).", "",
                  *_table([["row", "command", "unit", "Weft", "inbox", "gain", "target"],
                           *(comparison.cells() for comparison in report.comparisons)])]
    if report.checks:
        lines += ["", *_table([["row", "Weft", "target"],
                               *(check.cells() for check in report.checks)])]
    if report.curves:
        lines += ["", *_table([["bytes", *(f"{name}, {GBITS.name}" for name in report.curves)], *(
            [str(size), *(GBITS.summarise(curve[size]) for curve in report.curves.values())]
            for size in report.curves["weft"])])]
    if report.tcp:
        lines += ["", f"TCP on the same link, iperf3: {GBITS.summarise(report.tcp)} {GBITS.name}"]
    if report.notes:
        lines += ["", *report.notes]
    return "\n".join(lines)


def as_json(reports: dict[str, Report], version: str) -> dict[str, object]:
    """docs/performance.md has the format."""
    return {"format": JSON_FORMAT, "version": version, "benchmarks": {
        name: asdict(report) | {"comparisons": [
            asdict(line) | {"unit": line.unit.name, "gain": line.gain, "missed": line.missed}
            for line in report.comparisons]}
        for name, report in reports.items()}}
