# SPDX-License-Identifier: GPL-2.0-only
"""Read perftest's result table by its column titles, which differ between versions."""

import math
import re
from typing import Sequence

from .check import OutputError

# A title is words up to a unit in brackets, or a "#word", or one known exception.
_TITLE = re.compile(r"#\w+|tps average|\S[^\[]*\[[^\]]*\]")

# perftest's "MB" has always been 2^20 bytes; newer versions say so.
_BANDWIDTH_GBPS = {
    "BW average[Gb/sec]": 1.0,
    "BW average[MB/sec]": 8 * 2**20 / 1e9,
    "BW average[MiB/sec]": 8 * 2**20 / 1e9,
}
# The median, or where a timed run has none, the mean.
_LATENCY_USEC = {"t_typical[usec]": 1.0, "t_avg[usec]": 1.0}

# perftest measures its clock's rate against the time of day. If it is preempted too often
# meanwhile, it says this, and prints 0 or inf for every figure.
LOST_CLOCK = "Correlation coefficient r^2"


def _rows(output: Sequence[str]) -> list[dict[str, float]]:
    titles: list[str] = []
    rows = []
    for line in output:
        cells = line.split()
        if cells[:1] == ["#bytes"]:
            titles = _TITLE.findall(line)
        # Warnings may come between the rows, but none starts with a number.
        elif titles and cells and cells[0].isdecimal():
            try:
                numbers = [float(cell) for cell in cells]
            except ValueError:
                numbers = []
            if len(numbers) != len(titles):
                raise OutputError(f"the row \"{' '.join(cells)}\" does not fit its titles")
            rows.append(dict(zip(titles, numbers)))
    if not rows:
        raise OutputError("there is no table of results")
    return rows


def _value(output: Sequence[str], size: int, scales: dict[str, float]) -> float:
    row = next((row for row in _rows(output) if row["#bytes"] == size), None)
    if row is None:
        raise OutputError(f"there is no result for {size} bytes")
    title = next((title for title in scales if title in row), None)
    if title is None:
        raise OutputError(f"there is no column {' or '.join(scales)}")
    if not math.isfinite(row[title]) or row[title] <= 0:
        raise OutputError(f"{title} is {row[title]:g}")
    return row[title] * scales[title]


def bandwidth_gbps(output: Sequence[str], size: int) -> float:
    return _value(output, size, _BANDWIDTH_GBPS)


def latency_usec(output: Sequence[str], size: int) -> float:
    return _value(output, size, _LATENCY_USEC)
