# SPDX-License-Identifier: GPL-2.0-only
"""Cables, in the format of ibnetdiscover, and how those that are there differ from a plan."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator

MAX_BYTES = 64 << 20

_NODE = re.compile(r'(?:Switch|Ca|Hca|Rt)\s+\d+\s+"([^"]+)"\s*(?:#\s*"(.*)")?')
_CABLE = re.compile(r'\[(\d+)\][^"]*"([^"]+)"\s*\[(\d+)\]')
_RATE = re.compile(r"\b(\d+x[A-Z]DR\d*)\b[^\"]*$")
_OTHER = re.compile(r"$|#|\w+\s*=|Non-Chassis|Chassis|Hostname:")

# A node's identifier, and a port of it.
End = tuple[str, int]


class TopologyError(ValueError):
    """Text that does not describe a fabric."""


@dataclass
class Topology:
    names: dict[str, str] = field(default_factory=dict)
    # From both ends.
    cables: dict[End, End] = field(default_factory=dict)
    rates: dict[End, str] = field(default_factory=dict)

    def show(self, end: End) -> str:
        return f"{self.names.get(end[0], end[0])}[{end[1]}]"


@dataclass
class Difference:
    """nodes are the identifiers, in the fabric that was seen, of those at the cable's ends."""
    cable: str
    cause: str
    nodes: list[str]


def parse(text: str) -> Topology:
    topology = Topology()
    node = ""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if found := _NODE.match(line):
            node = found[1]
            topology.names[node] = found[2] or node
        elif node and (found := _CABLE.match(line)):
            ends = (node, int(found[1])), (found[2], int(found[3]))
            for near, far in ends, ends[::-1]:
                if topology.cables.setdefault(near, far) != far:
                    raise TopologyError(f"line {number}: {topology.show(near)} has two cables")
                if rate := _RATE.search(line):
                    topology.rates[near] = rate[1]
        elif not _OTHER.match(line):
            raise TopologyError(f"line {number} is not one of ibnetdiscover's: {line[:60]!r}")
    if not topology.cables:
        raise TopologyError("it has no cable")
    return topology


def load(path: Path) -> Topology:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TopologyError(f"it has over {MAX_BYTES >> 20} MiB")
        return parse(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TopologyError(f"cannot use the topology {path}: {error}") from None


def _identify(plan: Topology, seen: Topology) -> dict[str, str]:
    """Who each planned node is: the one with its GUID, its description, or the first word of it."""
    same = {node: node for node in plan.names if node in seen.names}
    keys: list[Callable[[str], str]] = [str, lambda name: name.partition(" ")[0]]
    for key in keys:
        taken = set(same.values())
        planned = {node: key(name) for node, name in plan.names.items() if node not in same}
        found = {node: key(name) for node, name in seen.names.items() if node not in taken}
        counts = Counter(planned.values()), Counter(found.values())
        by_key = {name: node for node, name in found.items()}
        same.update((node, by_key[name]) for node, name in planned.items()
                    if counts[0][name] == counts[1][name] == 1)
    return same


def compare(plan: Topology, seen: Topology) -> Iterator[Difference]:
    same = _identify(plan, seen)
    mentioned: set[End] = set()
    for planned in sorted({tuple(sorted(cable)) for cable in plan.cables.items()}):
        a, b = [(same.get(node, node), port) for node, port in planned]
        mentioned.update((a, b))
        name = " - ".join(map(plan.show, planned))
        wanted, rate = plan.rates.get(planned[0]), seen.rates.get(a)
        if seen.cables.get(a) != b:
            instead = [f"{seen.show(end)} is cabled to {seen.show(seen.cables[end])}"
                       for end in (a, b) if end in seen.cables]
            yield Difference(name, ", and ".join(instead) or "it is down or missing", [a[0], b[0]])
        elif wanted and rate and rate != wanted:
            yield Difference(name, f"it runs at {rate}, not {wanted}", [a[0], b[0]])
    for a, b in sorted(seen.cables.items()):
        if a < b and mentioned.isdisjoint((a, b)):
            yield Difference(f"{seen.show(a)} - {seen.show(b)}", "it is not in the plan",
                             [a[0], b[0]])
