# SPDX-License-Identifier: GPL-2.0-only
"""The tables that the terminal and the page both show, as rows of text under a row of titles."""

import math

from .checks import CHECKS
from .limits import Assessment
from .records import Node, port_name
from .verdict import Verdict

# Those of a larger fabric are in the JSON report.
MAX_PAIRS = 120

Table = list[list[str]]


def printable(text: str) -> str:
    """A node's output must not be able to drive a terminal, or to break XML."""
    return "".join(char if char.isprintable() else "?" for char in text.expandtabs())


def _port_rows(node: Node) -> Table:
    return [[port_name(end["port"]), end["netdev"], end["mtu"], end["address"],
             "" if end["gid_index"] is None else str(end["gid_index"])]
            for end in node["endpoints"].values()] or [[""] * 5]


def nodes(verdict: Verdict) -> Table:
    return [["Node", "Stack", "Kernel", "Port", "Netdev", "MTU", "Address", "GID", "Result"], *(
        [node["name"], node["stack"], node["kernel"], *port,
         "FAIL" if node["name"] in verdict.bad_nodes else "PASS"]
        for node in verdict.nodes for port in _port_rows(node))]


def _cell(rail: Assessment, name: str, row: int) -> str:
    value = rail.results.values[name][row]
    if name in rail.results.problems.get(row, ()):
        return "FAIL"
    if math.isnan(value):
        return "" if name in rail.results.due[row] else "skipped"
    return CHECKS[name].show(value) + "!" * (row in rail.bad[name])


def _result(rail: Assessment, row: int) -> str:
    if row not in rail.failed:
        return "PASS"
    unfit = [host for host in rail.results.ends(row) if host in rail.unfit]
    return f"FAIL (see {' and '.join(unfit)})" if unfit else "FAIL"


def pairs(rail: Assessment) -> Table:
    results = rail.results
    return [["Client", "Server", *(CHECKS[name].title for name in results.checks), "Result"], *(
        [*results.ends(row), *(_cell(rail, name, row) for name in results.checks),
         _result(rail, row)] for row in results.in_order())]


def overview(rail: Assessment) -> Table:
    results = rail.results
    table = [["Check", "Pairs", "Failed", "Lowest", "Median", "Highest"]]
    for name in results.checks:
        known = list(filter(math.isfinite, results.values[name]))
        figures = ([min(known), results.medians[name], max(known)]
                   if name in results.medians else [])
        table.append([CHECKS[name].title, f"{sum(name in due for due in results.due):,}",
                      f"{len(rail.bad[name]):,}", *(map(CHECKS[name].show, figures) if figures
                                                    else [""] * 3)])
    return table
