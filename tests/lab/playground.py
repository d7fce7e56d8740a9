# SPDX-License-Identifier: GPL-2.0-only
"""Labs that outlive the command that booted them: `./build.sh lab up|ssh|down`.

A process in the background keeps each, and holds the lock on a record of it in the cache. A record
that nobody has locked is stale.
"""

import fcntl
import json
import os
import re
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from . import cache, host, infiniband, network
from .cluster import Lab
from .errors import LabError

DEFAULT_NAME = "default"


def _record(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise LabError(f"{name!r} cannot name a lab; use letters, digits, '.', '-' and '_'")
    path = cache.ROOT / "playgrounds" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.open("a").close()
    return path


def _command(action: str, name: str) -> str:
    return f"./build.sh lab {action}" + ("" if name == DEFAULT_NAME else f" --name {name}")


def _look_up(name: str) -> Any:
    record = _record(name)
    if (lock := cache.try_lock(record)) is not None:
        os.close(lock)
        record.unlink()
        raise LabError(f"the lab {name!r} is not up; boot it with `{_command('up', name)}`")
    if not (text := record.read_text()):
        raise LabError(f"the lab {name!r} is still booting; wait for it, or interrupt it")
    return json.loads(text)


def _keep(lab: Lab) -> NoReturn:
    os.setsid()
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(null, descriptor)
    try:
        signal.pause()
    finally:
        lab.close()
        os._exit(0)


def up(name: str, lab: Lab, soft_fabric: bool = False, topology: Path | None = None) -> NoReturn:
    record = _record(name)
    if cache.try_lock(record) is None:
        raise LabError(f"the lab {name!r} is already up; end it with `{_command('down', name)}`, "
                       "or give this one another --name")
    record.write_text("")
    with lab:
        if soft_fabric:
            with host.step("starting a soft InfiniBand fabric, with opensm"):
                infiniband.Switch(lab, topology)
                infiniband.bring_up(lab)
        config = lab.ssh_config()
        inventory = lab.inventory()
        # The child inherits the locks, and the pipe that the lab's namespaces depend on.
        keeper = os.fork() or _keep(lab)
        record.write_text(json.dumps({"keeper": keeper, "holder": lab.holder, "ssh": str(config),
                                      "nodes": [node.name for node in lab.nodes]}))
        for node in lab.nodes:
            print(f"{node.name}  {node.addr}  {node.release}  {node.stack}")
        if soft_fabric:
            print(f"The switch:      {_command('ssh', name)} host {infiniband.CONTROL} ports")
        print(f"Shared as /lab:  {lab.shared}\n"
              f"Consoles:        {lab.folder}/node*.log\n"
              f"Inventory:       {inventory}\n"
              f"Log in:          {_command('ssh', name)} node1\n"
              f"End it:          {_command('down', name)}", flush=True)
        os._exit(0)


def ssh(name: str, node: str, command: Sequence[str]) -> NoReturn:
    """Log in to a node. The node "host" is the lab's own namespace."""
    lab = _look_up(name)
    if node == "host":
        argv = ["bash", *(["-c", " ".join(command)] if command else [])]
    elif node in lab["nodes"]:
        argv = ["ssh", "-F", lab["ssh"], "--", node, *command]
    else:
        raise LabError(f"the lab {name!r} has no {node!r}; "
                       f"choose {', '.join(lab['nodes'])} or host")
    argv = [*network.enter(lab["holder"]), *argv]
    os.execvp(argv[0], argv)


def down(name: str) -> None:
    os.kill(_look_up(name)["keeper"], signal.SIGTERM)
    with open(_record(name)) as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        os.unlink(record.name)
