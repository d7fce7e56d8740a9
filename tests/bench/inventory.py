# SPDX-License-Identifier: GPL-2.0-only
"""The comparison of rxe.py, on two machines of an Ansible inventory.

Their NICs stay as they are, so the rows that would change them are left out. So are the targets,
which are set for the lab.
"""

import json
import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab import LabError, host

from . import rxe
from .machine import Machine
from .report import Report

ROWS = [row for row in rxe.ROWS if (row.offload, row.mtu) == (rxe.WRITE.offload, rxe.WRITE.mtu)]

ENDING_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


def two_hosts(path: Path, names: list[str] | None) -> dict[str, dict[str, Any]]:
    """Each with its variables."""
    if not path.exists():
        raise LabError(f"there is no inventory {path}")
    host.install_dependencies("ansible")
    listing = json.loads(host.run(["env", "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1",
                                   "ansible-inventory", f"--inventory={path.resolve()}", "--list"]))
    variables = listing.pop("_meta")["hostvars"]
    known = sorted({name for group in listing.values() for name in group.get("hosts", [])})
    for name in names or []:
        if name not in known:
            raise LabError(f"{path} has no host {name!r}")
    if len(set(names or known)) != 2:
        raise LabError(f"it takes two hosts, not {len(set(names or known))}; "
                       "name two with --hosts SERVER CLIENT")
    return {name: variables.get(name, {}) for name in names or known}


def confirm(machines: list[Machine]) -> None:
    names = " and ".join(f"{machine.name} ({machine.netdev})" for machine in machines)
    print(f"This swaps rdma_rxe on {names}, and fills the link between them.\n"
          "Their Soft-RoCE links are gone until it ends. Go on? [y/N] ", end="", file=sys.stderr,
          flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise LabError("not confirmed, so nothing was changed; --yes skips the question")


def restore(machine: Machine) -> None:
    """A second Ctrl-C must not leave it half done."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in ENDING_SIGNALS}
    try:
        machine.restore()
    except LabError as error:
        print(f"bench: {error}", file=sys.stderr)  # The other machine's error would hide it.
        raise LabError("a machine could not be put back") from error
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run(path: Path, names: list[str] | None, asks: bool, rows: list[rxe.Row], rounds: int,
        seconds: int) -> Report:
    server, client = machines = [Machine(*each) for each in two_hosts(path, names).items()]
    if server.addr == client.addr:
        raise LabError(f"{server.name} and {client.name} both have the address {server.addr}")
    if asks:
        confirm(machines)

    report = Report(f"rxe: {client.name} to {server.name}, Linux {client.release}, "
                    f"MTU {min(server.mtu, client.mtu)}, {rounds} x {seconds} s", [])
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as way_back:
        for machine in machines:
            machine.claim()
            way_back.callback(restore, machine)
        rxe.compare(report, server, client, rows, rounds, seconds, prepare=lambda row: None)
    report.comparisons = [replace(line, target=None) for line in report.comparisons]
    report.checks = [replace(line, target="", missed=False) for line in report.checks]
    return report
