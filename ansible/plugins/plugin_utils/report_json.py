# SPDX-License-Identifier: GPL-2.0-only
"""The report as JSON. docs/acceptance.md has the format, and baseline.py reads it back."""

import json
import math
from typing import Any, Union

from .baseline import FORMAT, VERSION
from .checks import CHECKS
from .limits import Assessment
from .records import Node
from .verdict import Verdict


def _node(node: Node, passed: bool) -> dict[str, Any]:
    return {"name": node["name"], "passed": passed, "stack": node["stack"],
            "kernel": node["kernel"], "ports": [{
                "rail": rail, "device": end["port"]["device"], "port": end["port"]["number"],
                "guid": end["port"]["guid"], "firmware": end["port"]["firmware"],
                "rate": end["port"]["rate"], "netdev": end["netdev"], "address": end["address"],
                "mtu": int(end["mtu"]) if end["mtu"] else None, "gid_index": end["gid_index"],
            } for rail, end in node["endpoints"].items()]}


def _column(rail: Assessment, name: str) -> list[Union[None, bool, float]]:
    is_figure, bad, slow = bool(CHECKS[name].unit), rail.bad[name], rail.slow.get(name, ())
    return [False if row in bad and row not in slow else None if math.isnan(value)
            else float(f"{value:.6g}") if is_figure else True
            for row, value in enumerate(rail.results.values[name])]


def _rail(rail: Assessment) -> dict[str, Any]:
    results = rail.results
    columns: list[list[Any]] = [
        [results.hosts[seat] for seat in results.clients],
        [results.hosts[seat] for seat in results.servers],
        [row not in rail.failed for row in range(len(results))],
        *(_column(rail, name) for name in results.checks)]
    return {"name": results.name, "medians": results.medians,
            "columns": ["client", "server", "passed", *results.checks],
            "pairs": list(zip(*columns))}


def render(verdict: Verdict) -> str:
    return json.dumps({
        "format": FORMAT, "version": VERSION, "time": verdict.plan["time"],
        "passed": not verdict.findings, "summary": verdict.summary,
        "profile": verdict.plan["policy"]["profile"], "tags": verdict.plan["tags"],
        "findings": [{"kind": each["kind"], "subject": each["subject"], "hosts": each["hosts"],
                      **each["problem"]} for each in verdict.findings],
        "skips": [{"what": each.what, "reason": each.reason, "hosts": each.hosts}
                  for each in verdict.skips],
        "changes": verdict.changes,
        "nodes": [_node(node, node["name"] not in verdict.bad_nodes) for node in verdict.nodes],
        "rails": [_rail(rail) for rail in verdict.rails],
    }, separators=(",", ":")) + "\n"
