# SPDX-License-Identifier: GPL-2.0-only
"""Put the records of a run together. Every report is a view of a Verdict."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Iterable, Sequence

from . import blame, health
from .baseline import Baseline, median_changes
from .check import NO_ADDRESS
from .checks import CHECKS, MOUNTS
from .limits import Assessment
from .plan import Plan, roll_call
from .records import INFINIBAND, Finding, Node, Pair, Round, headline, on_node, some
from .results import Results


@dataclass
class Skip:
    what: str
    reason: str
    hosts: list[str]
    where: str

    def __str__(self) -> str:
        return f"{self.what} on {self.where}: {self.reason}"


class Verdict:
    def __init__(self, plan: Plan, nodes: Sequence[Node], pairs: Iterable[Pair],
                 of_the_subnet: Sequence[Finding] = ()) -> None:
        self.plan, self.nodes = plan, roll_call(plan["hosts"], nodes)
        self._of_the_subnet = of_the_subnet
        results = {rail["name"]: Results(rail, self.nodes) for rail in plan["rails"]}
        for pair in pairs:
            results[pair["rail"]].add(pair)

        policy = plan["policy"]
        baseline = Baseline(Path(policy["baseline"])) if policy["baseline"] else None
        self.baseline_time = baseline.time if baseline else ""
        self.changes = baseline.node_changes(self.nodes) if baseline else []
        self.rails = []
        for each in filter(None, results.values()):
            earlier = baseline.take(each) if baseline else None
            self.changes += median_changes(each, earlier) if earlier else []
            self.rails.append(Assessment(each, policy, earlier))

    def repeats(self) -> list[Round]:
        return blame.repeats(self.rails, self.plan["suspects"],
                             max(1, self.plan["policy"]["repeats"]))

    def _own_findings(self) -> list[Finding]:
        """What every node of a cluster has wrong is said once."""
        findings = [on_node(node["name"], each) for node in self.nodes for each in node["problems"]]
        holders: dict[str, set[str]] = {}
        for finding in findings:
            holders.setdefault(finding["problem"]["cause"], set()).update(finding["hosts"])
        common: dict[str, Finding] = {}
        for finding in findings:
            if len(holders[finding["problem"]["cause"]]) == len(self.nodes) > 2:
                common.setdefault(finding["problem"]["cause"], {
                    "kind": "fabric", "subject": "every node", "hosts": self.plan["hosts"],
                    "problem": finding["problem"]})
        return [*common.values(),
                *(finding for finding in findings if finding["problem"]["cause"] not in common)]

    @cached_property
    def findings(self) -> list[Finding]:
        return [*self._own_findings(), *self.plan["findings"], *self._of_the_subnet,
                *(finding for charge in blame.charges(self.rails, self.plan["suspects"])
                  for finding in blame.findings(charge, len(self.rails) > 1))]

    @cached_property
    def faults(self) -> dict[str, list[str]]:
        """The hosts that the play fails, and why: all of them, if the findings name none."""
        faults: dict[str, list[str]] = {}
        for finding in self.findings:
            for host in finding["hosts"]:
                faults.setdefault(host, []).append(headline(finding))
        if self.findings and not faults:
            return dict.fromkeys(self.plan["hosts"], [headline(self.findings[0])])
        return faults

    @cached_property
    def bad_nodes(self) -> set[str]:
        return {host for finding in self.findings if finding["kind"] != "link"
                for host in finding["hosts"]}

    def _excuses(self, node: Node, served: bool) -> Iterable[tuple[str, str]]:
        tags, excuses = self.plan["tags"], node["excuses"]
        for check in {check.tag: check for check in CHECKS.values() if check.tag in tags}.values():
            if check in MOUNTS and not served:
                yield check.tag, "no NFS server listens on RDMA"
            elif check.service in excuses:
                yield check.tag, excuses[check.service]
        for tag in [*tags, *health.watched(tags)]:
            service = "infiniband" if tag == "subnet_manager" else tag
            if tag in ("doctor", "kernel_log", "subnet_manager") and service in excuses:
                yield tag, excuses[service]
        if "topology" in tags and not self.plan["policy"]["topology"]:
            yield "topology", "accept_topology names no file to compare with"
        if "counters" in tags and not self.plan["scout"] and INFINIBAND in node["endpoints"]:
            yield "the switches' counters", excuses["infiniband"]
        if "ports" in excuses:
            yield "a port", excuses["ports"]
        for rail in self.plan["rails"]:
            end = node["endpoints"].get(rail["name"])
            if node["rails"] and rail["name"] not in node["rails"]:
                yield rail["name"], "it has no such port to test"
            elif end and not end["address"] and rail["checks"]:
                yield f"traffic over {rail['name']}", NO_ADDRESS

    @cached_property
    def skips(self) -> list[Skip]:
        served = any(node["nfs"] for node in self.nodes)
        excused: dict[tuple[str, str], list[str]] = {}
        for node in self.nodes:
            for key in dict.fromkeys(self._excuses(node, served)):
                excused.setdefault(key, []).append(node["name"])
        return [Skip(*key, hosts, "every node" if len(hosts) == len(self.nodes) else some(hosts))
                for key, hosts in excused.items()]

    @property
    def summary(self) -> str:
        nodes = f"{len(self.nodes) - len(self.bad_nodes):,} of {len(self.nodes):,} nodes"
        pairs = sum(len(rail.results) for rail in self.rails)
        failed = sum(len(rail.failed) for rail in self.rails)
        if not pairs:
            return f"{nodes} passed; no pair was tested"
        return f"{nodes} and {pairs - failed:,} of {pairs:,} pairs passed"

    @property
    def word(self) -> str:
        return "FAILED" if self.findings else "PASSED"
