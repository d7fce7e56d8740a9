# SPDX-License-Identifier: GPL-2.0-only
"""Judge a pair by the runs of its programs. Output is kept only for a failure."""

from typing import Optional, Sequence

from .checks import CHECKS
from .perftest import LOST_CLOCK, OutputError
from .records import Evidence, Node, Outcome, Pair, Run, Settings, TaskResult, problem


def _evidence(host: str, run: Run) -> Evidence:
    return {"host": host, "argv": list(run["argv"]), "output": list(run["output"])}


def _failed(cause: str, next_step: str, runs: dict[str, Run]) -> Outcome:
    evidence = [_evidence(host, run) for host, run in runs.items()]
    return {"value": None, "problem": problem(cause, next_step, *evidence)}


def _bad_ending(run: Run) -> Optional[str]:
    if run["rc"] is None:
        return f"did not finish in {run['timeout']:g} s"
    if run["rc"] < 0:
        return f"died of signal {-run['rc']}"
    return f"exited with status {run['rc']}" if run["rc"] else None


def _outcome(settings: Settings, client: Run, runs: dict[str, Run]) -> Outcome:
    """The client has the result. Either side can show that its node is in trouble."""
    check = CHECKS[client["check"]]
    for host, run in runs.items():
        if run["stuck"]:
            return _failed(f"{check.program} on {host} survived SIGKILL",
                           f"look for a hung task in dmesg on {host}, and reboot it", runs)
        if run["pause"] is not None and run["pause"] > settings["stall_max_pause"]:
            return _failed(f"another task on {host} got no CPU for {run['pause']:.1f} s",
                           f"look for RCU stalls and soft lockups in dmesg on {host}", runs)
    ending = _bad_ending(client)
    if ending and not check.status_is_void(client):
        return _failed(f"{check.program} {ending}", check.next_step, runs)
    try:
        return {"value": check.measure(settings, client["output"]), "problem": None}
    except OutputError as error:
        return _failed(f"{check.program} gave no usable result: {error}", check.next_step, runs)


def lost_clock(ran: TaskResult) -> bool:
    """Whether a client's figures say nothing of the fabric, so that another try is fair."""
    return any(LOST_CLOCK in line for run in ran.get("runs", []) for line in run["output"])


def judge(client: Node, server: Node, started: TaskResult, ran: TaskResult,
          stopped: TaskResult, mounted: Sequence[TaskResult] = ()) -> Pair:
    """started and stopped are the server's tasks of this round, and ran is the client's.

    mounted is the NFS task of the client, and that of the server.
    """
    outcomes = {}
    for run in started.get("runs", []):
        outcomes[run["check"]] = _failed(
            f"the server on {server['name']} did not start to listen",
            "see its output; if its port is taken, set accept_listen_port", {server["name"]: run})

    served = {run["check"]: run for run in stopped.get("runs", [])}
    for run in ran.get("runs", []):
        assert server["settings"]
        runs = {server["name"]: served[run["check"]]} if run["check"] in served else {}
        outcome = _outcome(server["settings"], run, {**runs, client["name"]: run})
        if outcome["problem"] and stopped.get("runs") == []:
            outcome = _failed(f"the server on {server['name']} ended before its client did",
                              "run Ansible with more forks (-f), or raise accept_server_grace",
                              {client["name"]: run})
        outcomes[run["check"]] = outcome

    for node, task in zip((client, server), mounted):
        for run in task.get("runs", []):
            assert node["settings"]
            if run["check"] not in outcomes or not outcomes[run["check"]]["problem"]:
                outcomes[run["check"]] = _outcome(node["settings"], run, {node["name"]: run})
    return {"client": client["name"], "server": server["name"], "outcomes": outcomes}
