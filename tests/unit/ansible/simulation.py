# SPDX-License-Identifier: GPL-2.0-only
"""Nodes and runs that never were, and the collection's plugins as the package "fabric"."""

import importlib
import random
import sys
import types
from pathlib import Path

import yaml

COLLECTION = Path(__file__).resolve().parents[3] / "ansible"

sys.modules["fabric"] = types.ModuleType("fabric")
sys.modules["fabric"].__path__ = [str(COLLECTION / "plugins")]
checks, nodes, plan, records, schedule, verdict = (
    importlib.import_module(f"fabric.plugin_utils.{name}")
    for name in "checks nodes plan records schedule verdict".split())

# The role's default settings, without their prefix.
DEFAULTS = {name.removeprefix("accept_"): value for name, value in yaml.safe_load(
    (COLLECTION / "roles/accept/defaults/main.yml").read_text()).items()}
VERBS = ["agreement", "rping", "bandwidth", "latency"]
USUAL = {"bandwidth": 100, "read_bandwidth": 95, "latency": 1.5}


def make_port(device="rxe0", address="192.0.2.1", mtu="1500", **changes):
    gids = [{"index": index, "type": "RoCE v2", "ipv4": ipv4, "netdev": "eth0", "mtu": mtu}
            for index, ipv4 in enumerate(["", address] if address else [""])]
    return {"device": device, "number": 1, "state": "ACTIVE", "link_layer": "Ethernet", "lid": 0,
            "sm_lid": 0, "no_sm": "", "guid": "", "rate": 100.0, "active_mtu": 0, "model": "",
            "firmware": "", "parent": "eth0", "gids": gids, **changes}


def make_node(name="a", settings=(), **changes):
    """Judge a healthy Weft node, with changes to its settings and to what node_info found."""
    info = {"kernel": "6.12", "installed": "1.0.0", "modules": {"rdma_rxe": "1.0.0-weft"},
            "ports": [make_port()], "missing": [], "nfs": None, "root": True, "doctor": [],
            "msg": "no route to host", "busy": False, "diags": True, **changes}
    return nodes.judge(info, name, {**DEFAULTS, **dict(settings)})


def make_ib_node(name="a", lid=1, no_sm="", address="203.0.113.1", **changes):
    port = make_port("rxe_ib0", address, link_layer="InfiniBand", lid=lid, sm_lid=1, no_sm=no_sm,
                     guid=f"{lid:016x}")
    return make_node(name, **{"ports": [make_port(), port], **changes,
                              "modules": changes.get("modules") or dict.fromkeys(
                                  ["rdma_rxe", "ib_umad"], "1.0.0-weft")})


def make_plan(cluster, tags, **policy):
    return plan.make(cluster, tags, records.typed(records.Policy, {**DEFAULTS, **policy}))


def reach(cluster, pairs, tags, **policy):
    return verdict.Verdict(make_plan(cluster, tags, **policy), cluster, pairs)


def named(result):
    """The kind of each finding, and its hosts."""
    return {(finding["kind"], *sorted(finding["hosts"])) for finding in result.findings}


class Simulation:
    """speed(sender, receiver, check) is a share of the usual, or a failure's output."""

    def __init__(self, cluster, speed=lambda *_: 1, tags=VERBS, **policy):
        self.cluster = [make_node(node) if isinstance(node, str) else node for node in cluster]
        self.plan = make_plan(self.cluster, tags, **policy)
        self.repeated = []
        self._by_name = {node["name"]: node for node in self.cluster}
        self._speed, self._noise = speed, random.Random(1)

    def _meet(self, rail, client, server, names, repeat=False):
        pair = {"rail": rail, "client": client, "server": server, "values": {}, "problems": {},
                "void": [], "deaf": False, "repeat": repeat, "evidence": {}}
        excuses = {**self._by_name[client]["excuses"], **self._by_name[server]["excuses"]}
        for name in (name for name in names if checks.CHECKS[name].service not in excuses):
            ends = (server, client) if name == "read_bandwidth" else (client, server)
            speed = self._speed(*ends, name)
            argv = [checks.CHECKS[name].program, server]
            if isinstance(speed, str):
                pair["problems"][name] = records.problem(
                    f"{argv[0]} exited with status 1", checks.CHECKS[name].next_step,
                    {"host": client, "argv": argv, "output": [speed]})
                break
            speed *= self._noise.uniform(0.97, 1.03)
            pair["values"][name] = USUAL.get(name, 1) * (1 / speed if name == "latency" else speed)
            if repeat:
                pair["evidence"][name] = [
                    {"host": client, "argv": argv, "output": [f"{pair['values'][name]:.2f}"]}]
        return pair

    def rounds(self):
        """The pairs of each scheduled round."""
        seating = {rail["name"]: rail["hosts"] for rail in self.plan["rails"]}
        for each in plan.rounds(self.plan, restarts=False):
            rail, hosts = each["rail"], seating[each["rail"]]
            fit = [rail in self._by_name[host]["endpoints"] for host in hosts]
            yield [self._meet(rail, hosts[client], hosts[server], each["checks"])
                   for client, server in schedule.pairs(hosts, each["index"])
                   if fit[client] and fit[server]]

    def repeat(self, rounds):
        self.repeated += rounds
        return [self._meet(each["rail"], *pair, repeat=True)
                for each in rounds for pair in each["pairs"]]

    def run(self):
        pairs = [pair for each in self.rounds() for pair in each]
        while rounds := (result := verdict.Verdict(self.plan, self.cluster, pairs)).repeats():
            pairs += self.repeat(rounds)
        return result
