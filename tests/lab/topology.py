# SPDX-License-Identifier: GPL-2.0-only
"""Fabrics, written and read in the format of ibnetdiscover."""

import re
from dataclasses import dataclass, field
from pathlib import Path

# A node's description, and a port of it.
End = tuple[str, int]


@dataclass
class Topology:
    switches: dict[str, int] = field(default_factory=dict)
    """The number of ports, by name."""
    hosts: list[str] = field(default_factory=list)
    cables: dict[End, End] = field(default_factory=dict)
    """From both ends."""
    rates: dict[End, str] = field(default_factory=dict)

    def connect(self, a: End, b: End, rate: str = "4xEDR") -> None:
        self.cables.update({a: b, b: a})
        self.rates.update({a: rate, b: rate})

    def write(self, path: Path) -> Path:
        ports = {**self.switches, **dict.fromkeys(self.hosts, 1)}
        ids = {name: f"{'S' if name in self.switches else 'H'}-{0x0200 << 48 | number << 8:016x}"
               for number, name in enumerate(ports, 1)}
        lines = []
        for name, count in ports.items():
            kind = "Switch" if name in self.switches else "Ca"
            lines += ["", f'{kind}\t{count} "{ids[name]}"\t\t# "{name}"']
            for port in range(1, count + 1):
                if far := self.cables.get((name, port)):
                    lines.append(f'[{port}]\t"{ids[far[0]]}"[{far[1]}]\t\t'
                                 f'# "{far[0]}" lid 0 {self.rates[name, port]}')
        path.write_text("\n".join(lines) + "\n")
        return path


def read(text: str) -> Topology:
    topology = Topology()
    for kind, count, name, ports in re.findall(r'^(Switch|Ca)\t(\d+) .*# "(.*)".*\n((?:\[.*\n)*)',
                                               text, re.M):
        if kind == "Switch":
            topology.switches[name] = int(count)
        else:
            topology.hosts.append(name)
        for port, far_port, far, rate in re.findall(
                r'^\[(\d+)\].*?"\[(\d+)\].*#.* "(.*)" lid \d+ (\w+)', ports, re.M):
            topology.cables[name, int(port)] = far, int(far_port)
            topology.rates[name, int(port)] = rate
    return topology


def fat_tree(leaves: int, spines: int, per_leaf: int, pods: int = 1) -> Topology:
    """Hosts are dealt out to the leaves, so the lab's nodes, which come first, are far apart.

    With several pods there is a third level, in which each spine has as many cores as leaves.
    """
    tree = Topology()
    for pod in range(pods):
        for leaf in range(leaves):
            name = f"leaf{pod * leaves + leaf + 1}"
            tree.switches[name] = per_leaf + spines
            for port in range(per_leaf):
                tree.hosts.append(f"node{(pod * per_leaf + port) * leaves + leaf + 1} rxe_ib0")
                tree.connect((name, port + 1), (tree.hosts[-1], 1))
            for spine in range(spines):
                tree.connect((name, per_leaf + spine + 1),
                             (f"spine{pod * spines + spine + 1}", leaf + 1))
        for spine in range(spines):
            name = f"spine{pod * spines + spine + 1}"
            tree.switches[name] = leaves if pods == 1 else 2 * leaves
            for port in range(leaves if pods > 1 else 0):
                core = f"core{spine * leaves + port + 1}"
                tree.switches[core] = pods
                tree.connect((name, leaves + port + 1), (core, pod + 1))
    return tree
