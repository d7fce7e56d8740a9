# SPDX-License-Identifier: GPL-2.0-only
"""The namespaces of one lab, and the bridges in them.

    node N: eth0 -- tapN  -- br0    the test network
            eth1 -- mgmtN -- br1    ssh and Ansible

The namespaces have no name. They belong to a `cat` that reads a pipe from us and is process 1 of a
PID namespace. So however we end, the pipe closes, and the kernel kills everything that ran in the
lab and removes its interfaces.
"""

import ctypes
import os
import socket
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import host, process
from .errors import LabError
from .job import Job

MAX_NODES = 253
HOST = 254
MAX_MTU = 9000

CLONE_NEWNET = 0x40000000

# Room for a VLAN tag, and for the bursts that arrive while the host is not running a guest.
PORT_OPTIONS = f"mtu {MAX_MTU + 4} txqueuelen 4096"

# The host stays silent on the test network, and its netfilter leaves odd packets alone.
HOLD = """
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /dev/shm
sysctl -qe net.ipv6.conf.default.disable_ipv6=1 net.bridge.bridge-nf-call-arptables=0 \
    net.bridge.bridge-nf-call-iptables=0 net.bridge.bridge-nf-call-ip6tables=0
echo ready
exec cat
"""


def address(number: int) -> str:
    return f"192.0.2.{number}"


def address6(number: int) -> str:
    return f"2001:db8::{number}"


def management_address(number: int) -> str:
    return f"198.51.100.{number}"


def mac(number: int, interface: int = 0) -> str:
    return f"52:54:00:00:{interface:02x}:{number:02x}"


def add_bridge(name: str) -> str:
    return f"link add {name} up type bridge mcast_snooping 0"


def enter(holder: int) -> list[str]:
    """A prefix that runs a command in the lab that this process holds."""
    return ["nsenter", f"--net=/proc/{holder}/ns/net", f"--mount=/proc/{holder}/ns/mnt",
            f"--pid=/proc/{holder}/ns/pid_for_children", f"--wdns={Path.cwd()}"]


class Network:
    def __init__(self, nodes: int) -> None:
        self.nodes = nodes
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--mount-proc", "--pid", "--fork", "sh", "-ec", HOLD],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            process_group=0)
        assert self._holder.stdout
        if (answer := self._holder.stdout.readline().strip()) != "ready":
            raise LabError(f"cannot make the lab's namespaces: {answer}; "
                           "in a container, the lab needs a privileged one")
        self.holder = self._holder.pid
        self._jobs: list[Job] = []

    def connect(self) -> None:
        commands = ["link set lo up", add_bridge("br0"), add_bridge("br1"),
                    f"link set br0 address {mac(HOST)}", f"link set br1 address {mac(HOST, 1)}",
                    f"address add {address(HOST)}/24 dev br0",
                    f"address add {management_address(HOST)}/24 dev br1"]
        for number in range(1, self.nodes + 1):
            for tap, bridge in (f"tap{number}", "br0"), (f"mgmt{number}", "br1"):
                commands += [f"tuntap add {tap} mode tap vnet_hdr",
                             f"link set {tap} master {bridge} {PORT_OPTIONS} up"]
        self.ip(commands)
        host.run([*enter(self.holder), "sysctl", "net.ipv6.conf.br0.router_solicitations=0",
                  "net.ipv6.conf.br0.disable_ipv6=0"])
        self.ip([f"address add {address6(HOST)}/64 dev br0 nodad"])

    def close(self) -> None:
        self._holder.communicate()

    def ip(self, commands: Iterable[str]) -> None:
        host.run([*enter(self.holder), "ip", "-batch", "-"], stdin="\n".join(commands) + "\n")

    def new_socket(self, kind: socket.SocketKind) -> socket.socket:
        """A socket stays in the namespace where it was made, so only a short thread goes there."""
        def make() -> socket.socket:
            with open(f"/proc/{self.holder}/ns/net") as namespace:
                if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET):
                    error = ctypes.get_errno()
                    raise OSError(error, os.strerror(error), namespace.name)
            return socket.socket(socket.AF_INET, kind)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(make).result()

    def spawn(self, script: str) -> Job:
        # A lab that a script has put in the background ignores SIGINT, but its jobs must not.
        shell = ["env", "--default-signal=INT", "bash", "--norc", "-c", script]
        job = process.start("host", script, [*enter(self.holder), *shell])
        self._jobs.append(job)
        return job

    def kill_jobs(self) -> None:
        while self._jobs:
            self._jobs.pop().kill()
