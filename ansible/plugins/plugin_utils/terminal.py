# SPDX-License-Identifier: GPL-2.0-only
"""The report as plain text: the nodes, the pairs, each failure, and the verdict last."""

import shlex
import textwrap

from . import tables
from .records import Finding, headline
from .verdict import Verdict

_OUTPUT_LINES = 15
_MAX_NODES = 64
_MAX_FINDINGS = 30


def _table(table: tables.Table) -> list[str]:
    cells = [[cell or "-" for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return ["  ".join(map(str.ljust, row, widths)) for row in cells] + [""]


def failure(finding: Finding) -> str:
    lines = [f"FAIL {headline(finding)}"]
    for evidence in finding["problem"]["evidence"]:
        output = [line for line in evidence["output"] if line.strip(" -")]
        if len(output) > _OUTPUT_LINES:
            output = ["...", *output[-_OUTPUT_LINES:]]
        lines.append(f"  {evidence['host']}$ {shlex.join(evidence['argv'])}")
        lines += [f"    {line}" for line in output or ["(no output)"]]
    lines += textwrap.wrap(
        finding["problem"]["next_step"], 96, initial_indent="  Next: ", subsequent_indent=" " * 8,
        break_long_words=False, break_on_hyphens=False)
    return "".join(tables.printable(line).rstrip() + "\n" for line in lines)


def render(verdict: Verdict) -> str:
    lines = [""]
    if len(verdict.nodes) <= _MAX_NODES:
        lines += _table(tables.nodes(verdict))
    for rail in verdict.rails:
        lines += [f"{rail.results.name}:"] * (len(verdict.rails) > 1)
        lines += _table((tables.pairs if len(rail.results) <= tables.MAX_PAIRS
                         else tables.overview)(rail))
    for paragraph in ([f"SKIP {skip}" for skip in verdict.skips],
                      [f"SINCE {verdict.baseline_time}, {line}" for line in verdict.changes]):
        lines += [*paragraph, ""] if paragraph else []
    lines = [tables.printable(line).rstrip() for line in lines]

    lines += map(failure, verdict.findings[:_MAX_FINDINGS])
    if more := verdict.findings[_MAX_FINDINGS:]:
        lines += [f"The reports have {len(more):,} more failures.", ""]
    return "\n".join([*lines, f"{verdict.word}: {verdict.summary}", ""])
