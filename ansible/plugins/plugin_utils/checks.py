# SPDX-License-Identifier: GPL-2.0-only
"""All the checks of a pair, and the commands that they come to for two given nodes."""

from typing import Any, Optional, Sequence

from .check import Check, Program
from .check_dapl import Dapl, InterruptedConnect
from .check_mad import IbPath, IbPing, ResponseLoop
from .check_nfs import Nfs, RegistrationError
from .check_rds import AfterRestart, BeforeRestart, RdsLargeMessage, RdsPing, Restart
from .check_verbs import Bandwidth, BidirectionalStall, Latency, ReadBandwidth, Rping
from .records import Node, TaskResult

# In the order that they run. A check's place is the offset of its port from accept_listen_port.
PROGRAMS: list[Program] = [
    Rping(), Bandwidth(), Latency(), ReadBandwidth(), RdsPing(), RdsLargeMessage(),
    BidirectionalStall(), IbPath(), IbPing(), ResponseLoop(), Dapl(), InterruptedConnect(),
    BeforeRestart(), Restart(), AfterRestart()]
MOUNTS = [Nfs(), RegistrationError()]
CHECKS: dict[str, Check] = {check.name: check for check in (*PROGRAMS, *MOUNTS)}

DISRUPTIVE = {Restart.tag, RegistrationError.tag, BidirectionalStall.tag, ResponseLoop.tag,
              InterruptedConnect.tag}


def chosen(tags: Sequence[str]) -> list[str]:
    return [name for name, check in CHECKS.items() if check.tag in tags]


def programs(tags: Sequence[str]) -> list[str]:
    """What a node needs for these tags. rdma tells when an RDMA CM server listens."""
    return sorted({CHECKS[name].program for name in chosen(tags)}
                  | {"rdma" for check in PROGRAMS
                     if check.tag in tags and check.transport in ("rdma_cm", "kdapl")})


def applicable(names: Sequence[str], rail: str, *nodes: Node) -> list[str]:
    """Those of the checks that none of the nodes skips."""
    served = any(node["nfs"] for node in nodes)
    return [name for name in names if (served or CHECKS[name] not in MOUNTS)
            and not any(CHECKS[name].excuse(node, rail) for node in nodes)]


def _due(node: Node, peer: Optional[Node], rail: str, names: Sequence[str]) -> list[str]:
    """Nothing, unless both nodes are fit."""
    if peer and rail in node["endpoints"] and rail in peer["endpoints"]:
        return applicable(names, rail, node, peer)
    return []


def commands(node: Node, peer: Node, side: str, rail: str,
             names: Sequence[str]) -> list[dict[str, Any]]:
    """What a node runs as this side of a pair."""
    if not (names := _due(node, peer, rail, names)):
        return []
    # Both sides must agree on sizes and ports, so the server's settings hold.
    settings = (node if side == "server" else peer)["settings"]
    assert settings
    server = peer["endpoints"][rail] if side == "client" else None
    return [{
        "check": check.name,
        "argv": check.argv(settings, node["endpoints"][rail], port, server),
        "timeout": check.timeout(settings),
        "transport": check.transport,
        "port": port,
        "heartbeat": check.heartbeat,
        "harmless": check.harmless,
    } for port, check in enumerate(PROGRAMS, settings["listen_port"])
        if check.name in names and (server or check.has_server)]


def nfs_commands(node: Node, server: Node, rail: str, names: Sequence[str], ran: TaskResult,
                 path: str = "") -> list[dict[str, Any]]:
    """What a node runs on its peer's export: nothing after one of the pair's programs failed."""
    names = _due(node, server, rail, names) if node else []
    if not names or not server["nfs"] or any(run["rc"] != 0 for run in ran.get("runs", [])):
        return []
    assert node["settings"]
    export = f"{server['endpoints'][rail]['address']}:{path}"
    return [{"check": check.name, "argv": check.argv(node["settings"], server["nfs"], export),
             "timeout": check.timeout(node["settings"])} for check in MOUNTS if check.name in names]
