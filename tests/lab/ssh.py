# SPDX-License-Identifier: GPL-2.0-only
"""ssh and Ansible on the management network, with a key that lives as long as the lab."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from . import host
from .node import Node


def make_key(folder: Path) -> None:
    host.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"])


def admit(node: Node, folder: Path, start_sshd: bool) -> None:
    """Have the node and this host trust each other, and make Ansible's tasks cheaper."""
    node.run("mkdir -p /root/.ssh /run/sshd")
    node.write("/root/.ssh/authorized_keys", (folder / "key.pub").read_text())
    node.write("/usr/lib/python3/dist-packages/usercustomize.py",
               (host.HERE / "guest/usercustomize.py").read_text())
    if start_sshd:
        node.run("/usr/sbin/sshd")
    node.wait_for("ss -Hltn sport 22 | grep -q .")
    host_key = node.read("/etc/ssh/ssh_host_ed25519_key.pub")
    with open(folder / "known_hosts", "a") as known_hosts:
        known_hosts.write(f"{node.management_addr} {host_key}")


def write_config(path: Path, nodes: Sequence[Node]) -> None:
    names = "".join(f"Host {node.name}\n    HostName {node.management_addr}\n" for node in nodes)
    # The default key exchange takes seconds on an emulated CPU.
    path.write_text(f"""{names}Host *
    User root
    IdentityFile "{path.parent}/key"
    IdentitiesOnly yes
    UserKnownHostsFile "{path.parent}/known_hosts"
    KexAlgorithms curve25519-sha256
    BatchMode yes
""")


def inventory(config: Path, nodes: Sequence[Node]) -> dict[str, object]:
    return {"all": {
        "hosts": {node.name: {"ansible_host": node.management_addr} for node in nodes},
        "vars": {
            "ansible_user": "root",
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_ssh_common_args": shlex.join(["-F", str(config)]),
            # All labs use the same addresses, so they must not share connections. The path is in
            # the lab's mount namespace.
            "ansible_control_path_dir": "/dev/shm",
            "ansible_pipelining": True,
            "ansible_ssh_timeout": 120,
        },
    }}
