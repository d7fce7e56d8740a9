# SPDX-License-Identifier: GPL-2.0-only
"""Bandwidth against message size, as a picture."""

from pathlib import Path
from statistics import median

from matplotlib.figure import Figure  # type: ignore[import]

from .report import Report

# Told apart by their markers too, for those who cannot by colour.
LINES = {"tcp": ("TCP", "#767676", "^"), "weft": ("Weft", "#0072b2", "o"),
         "inbox": ("Inbox rxe", "#d55e00", "s")}


def _bytes(size: int) -> str:
    step = (size.bit_length() - 1) // 10
    return f"{size >> 10 * step} {['B', 'KiB', 'MiB'][step]}"


def draw(report: Report, path: Path) -> None:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    sizes = sorted(report.curves["weft"])
    for name, (label, colour, marker) in LINES.items():
        samples = [report.curves[name][size] for size in sizes]
        low, middle, high = zip(*((min(each), median(each), max(each)) for each in samples))
        axes.plot(sizes, middle, label=label, color=colour, marker=marker)
        axes.fill_between(sizes, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set_xscale("log", base=2)
    axes.set_xticks(sizes, list(map(_bytes, sizes)))
    axes.set(xlabel="Message size", ylabel="Gb/s: the median, and the range", ylim=(0, None))
    axes.set_title(report.setting, fontsize="medium", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(path, dpi=100, metadata={"Software": None})
