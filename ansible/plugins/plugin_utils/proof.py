# SPDX-License-Identifier: GPL-2.0-only
"""What shows that a restarted node is healthy: its own checks, and rping from a witness."""

from typing import Sequence

from .records import Node, Pair


def faults(node: Node, before: Node) -> list[str]:
    """It has no problem, and is back on every rail, with the address that it had."""
    def addressed(each: Node) -> set[str]:
        return {rail for rail, end in each["endpoints"].items() if end["address"]}

    lost = (before["endpoints"].keys() - node["endpoints"].keys()) | (
        addressed(before) - addressed(node))
    return [f"{each['cause']} ({each['next_step']})" for each in node["problems"]] or [
        f"its port or address on {rail} has not come back" for rail in sorted(lost)]


def witnesses(node: Node, nodes: Sequence[Node], batch: Sequence[str]) -> dict[str, str]:
    """For each rail, the nearest earlier node, outside the batch if there is one."""
    seat = [each["name"] for each in nodes].index(node["name"])
    others = sorted([*reversed(nodes[:seat]), *reversed(nodes[seat + 1:])],
                    key=lambda each: each["name"] in batch)
    chosen: dict[str, str] = {}
    for other in others:
        for rail, end in other["endpoints"].items():
            if end["address"] and rail in node["endpoints"] and node["endpoints"][rail]["address"]:
                chosen.setdefault(rail, other["name"])
    return chosen


def pair_faults(pair: Pair) -> list[str]:
    if "rping" in pair["values"]:
        return []
    why = pair["problems"].get("rping")
    output = [line for each in why["evidence"] for line in each["output"][-3:]] if why else []
    return [f"rping from {pair['client']} on {pair['rail']} failed: "
            f"{why['cause'] if why else 'it did not run'}", *output]
