# SPDX-License-Identifier: GPL-2.0-only
"""The records of a run. They are plain data, because they live in Ansible's variables."""

from typing import Any, Mapping, Optional, TypedDict

# What Ansible registered for a task.
TaskResult = Mapping[str, Any]


class Settings(TypedDict):
    """One node's accept_* variables, without the prefix."""
    stack: str
    version: str
    device: str
    device_port: int
    gid_index: int
    address: str
    ignore_ports: list[str]
    listen_port: int
    timeout: int
    bandwidth_size: int
    bandwidth_duration: int
    latency_size: int
    latency_iterations: int
    stall_iterations: int
    stall_timeout: int
    stall_max_pause: float


class Gid(TypedDict):
    index: int
    type: str
    ipv4: str
    netdev: str
    mtu: str


class Port(TypedDict):
    device: str
    number: int
    state: str
    link_layer: str
    lid: int
    parent: str
    gids: list[Gid]


class Endpoint(TypedDict):
    """Where a node's tests run."""
    device: str
    port: int
    gid_index: Optional[int]
    address: str
    netdev: str
    mtu: str


class NfsOffer(TypedDict):
    """What a node's NFS server has on RDMA."""
    port: int
    version: int


class Run(TypedDict):
    """One program's run on a node. rc is None if it had to be killed."""
    check: str
    argv: list[str]
    timeout: float
    rc: Optional[int]
    stuck: bool
    output: list[str]
    pause: Optional[float]


class Evidence(TypedDict):
    host: str
    argv: list[str]
    output: list[str]


class Problem(TypedDict):
    cause: str
    next_step: str
    evidence: list[Evidence]


class Node(TypedDict):
    """A node with no endpoint takes part in no test, and has a problem that says why."""
    name: str
    kernel: str
    stack: str
    settings: Optional[Settings]
    endpoint: Optional[Endpoint]
    nfs: Optional[NfsOffer]
    infiniband: Optional[Port]
    # Why those checks leave it out, or "".
    no_rds: str
    no_nfs: str
    no_dapl: str
    no_infiniband: str
    problems: list[Problem]


class Outcome(TypedDict):
    """One check of one pair: a value or a problem."""
    value: Optional[float]
    problem: Optional[Problem]


class Pair(TypedDict):
    """outcomes lacks the checks that did not run."""
    client: str
    server: str
    outcomes: dict[str, Outcome]


def problem(cause: str, next_step: str, *evidence: Evidence) -> Problem:
    return {"cause": cause, "next_step": next_step, "evidence": list(evidence)}
