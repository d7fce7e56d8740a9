# SPDX-License-Identifier: GPL-2.0-only
"""What should be the same on all nodes. Those that differ from the majority are at fault."""

from collections import defaultdict
from typing import Iterator, Sequence

from .records import INFINIBAND, Finding, Node, on_fabric, on_node, problem, some

_NEXT_STEPS = {
    "weft": "upgrade them alike; the playbook weft.fabric.restart can do that",
    "kernel": "boot one kernel on all nodes",
    "firmware": "update the adapters to one firmware",
    "mtu": "set one MTU on all nodes and on the switches between them",
    "rate": "reseat or replace the cable, and look at the speed of the switch's port",
}

# A node that differs in these makes its pairs fail or crawl.
OF_THE_LINK = ("mtu", "rate")


def _traits(node: Node) -> Iterator[tuple[str, str, object]]:
    """The word of accept_agree, what is compared, and the node's value, if it has one."""
    if node["stack"].startswith("weft") and "+" not in node["stack"]:
        yield "weft", "Weft's version", node["stack"].split()[1]
    yield "kernel", "the kernel", node["kernel"]
    for rail, end in node["endpoints"].items():
        port = end["port"]
        yield "firmware", f"the firmware of {port['model']} on {rail}", (
            port["model"] and port["firmware"])
        yield "mtu", f"the interface's MTU on {rail}", end["mtu"]
        # A soft InfiniBand port has a greater one on the switch's own machine.
        if not (port["parent"] and port["link_layer"] == INFINIBAND):
            yield "mtu", f"the port's MTU on {rail}", port["active_mtu"]
        yield "rate", f"the rate on {rail}", port["rate"] and f"{port['rate']:g} Gb/s"


def compare(nodes: Sequence[Node], wanted: str) -> list[Finding]:
    holders: dict[str, dict[object, list[str]]] = defaultdict(dict)
    for node in nodes:
        for word, what, value in _traits(node):
            if word == wanted and value:
                holders[what].setdefault(value, []).append(node["name"])

    findings = []
    step = f"{_NEXT_STEPS[wanted]}; if they may differ, take {wanted} out of accept_agree"
    for what, groups in holders.items():
        (usual, most), *others = sorted(groups.items(), key=lambda group: -len(group[1]))
        if others and len(others[0][1]) == len(most):
            findings.append(on_fabric(problem(f"{what} differs: " + "; ".join(
                f"{value} on {some(hosts)}" for value, hosts in groups.items()), step)))
            continue
        findings += [on_node(host, problem(f"{what} is {value}, but {usual} on most nodes", step))
                     for value, hosts in others for host in hosts]
    return findings
