# SPDX-License-Identifier: GPL-2.0-only
"""A rail's pairs as a grid. On a large fabric a cell is a block of them, and shows its worst."""

import math
from dataclasses import dataclass
from typing import Optional

from .checks import CHECKS
from .limits import Assessment

MAX_SIDE = 40

# A cell gets a shade for each of these that its share of the median's speed is under.
_SHADES = (0.95, 0.85, 0.7, 0.5)

# A title, the check that measures from client to server, and the one for the other way.
_MAPS = [("Bandwidth from row to column, Gb/s", "bandwidth", "read_bandwidth"),
         ("Latency, \N{MICRO SIGN}s", "latency", "latency")]


@dataclass
class Cell:
    style: str
    text: str
    tip: str


@dataclass
class Heatmap:
    title: str
    block: int
    labels: list[str]
    cells: list[list[Optional[Cell]]]


def _cell(rail: Assessment, name: str, row: int, speed: float, sender: int, receiver: int) -> Cell:
    results = rail.results
    value = results.values[name][row]
    text = "" if math.isnan(value) else CHECKS[name].show(value)
    tip = f"{results.hosts[sender]} to {results.hosts[receiver]}: " + (
        f"{text} {CHECKS[name].unit}".strip() or "no result")
    if row in rail.failed:
        return Cell("bad", f"\N{MULTIPLICATION X} {text}".removesuffix("ok"), f"{tip}; it failed")
    return Cell(f"s{sum(speed < shade for shade in _SHADES)}", text, tip)


def _draw(rail: Assessment, title: str, forth: str, back: str) -> Heatmap:
    results = rail.results
    block = math.ceil(len(results.hosts) / MAX_SIDE)
    worst: dict[tuple[int, int], tuple[bool, float, str, int, int, int]] = {}
    for name, senders, receivers in ((forth, results.clients, results.servers),
                                     (back, results.servers, results.clients)):
        median, inverse = results.medians.get(name), CHECKS[name].lower_is_better
        for row, (value, sender, receiver) in enumerate(zip(results.values[name], senders,
                                                            receivers)):
            passed = row not in rail.failed
            if math.isnan(value):
                if passed:
                    continue
                speed = 0.0
            else:
                speed = 1 if not median else median / value if inverse else value / median
            place, rank = (sender // block, receiver // block), (passed, speed)
            if place not in worst or rank < worst[place][:2]:
                worst[place] = (*rank, name, row, sender, receiver)

    groups = [results.hosts[start:start + block] for start in range(0, len(results.hosts), block)]
    cells: list[list[Optional[Cell]]] = [[None] * len(groups) for _ in groups]
    for (y, x), (_, speed, name, row, sender, receiver) in worst.items():
        cells[y][x] = _cell(rail, name, row, speed, sender, receiver)
    return Heatmap(title, block, [group[0] + "\N{HORIZONTAL ELLIPSIS}" * (len(group) > 1)
                                  for group in groups], cells)


def draw(rail: Assessment) -> list[Heatmap]:
    checks = rail.results.checks
    maps = [each for each in _MAPS if each[1] in checks] or [("Result", checks[0], checks[0])]
    return [_draw(rail, *each) for each in maps]
