# SPDX-License-Identifier: GPL-2.0-only
"""A soft InfiniBand fabric: weft-switchd in the lab's own namespace, and the nodes' ports on it."""

import re
import shlex
from pathlib import Path

from . import network, tools
from .cluster import Lab
from .endpoint import Stack
from .errors import LabError
from .job import Job
from .node import Node

DEVICE = "rxe_ib0"
SYSFS = f"/sys/class/infiniband/{DEVICE}"
ADDRESS = network.address(network.HOST)
UDP_PORT = 14791
PATIENCE = 600

# In the lab's own /dev/shm, where an unprivileged user can get at it.
HOME = "/dev/shm/switch"
CONTROL = f"{HOME}/weft-switchctl --control {HOME}/control"

OPENSM = ("mkdir -p /var/cache/opensm; "
          "exec stdbuf -oL opensm --log_file /tmp/opensm.log --erase_log_file -d 2 "
          "--timeout 2000")


class Switch:
    """Runs as nobody."""

    def __init__(self, host: Lab | network.Network, topology: Path | None = None,
                 options: str = "") -> None:
        self._host = host
        self._options = f"--listen {ADDRESS} {options}"
        files = [tools.folder() / "weft-switchd", tools.folder() / "weft-switchctl"]
        if topology:
            files.append(topology)
            self._options += " --topology " + shlex.quote(f"{HOME}/{topology.name}")
        host.spawn(f"install -d -o nobody {HOME} && "
                   f"install {shlex.join(map(str, files))} {HOME}").wait()
        self.start()

    def __enter__(self) -> "Switch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.job.kill()

    def start(self) -> None:
        self.job = self._host.spawn(
            f"echo pid $$.; exec setpriv --reuid nobody --regid nogroup --clear-groups "
            f"{HOME}/weft-switchd --control {HOME}/control {self._options}")
        self.job.wait_for_output("listening on", PATIENCE)
        self._pid = self.job.wait_for_output(r"pid (\d+)\.")[1]

    def control(self, *words: object, check: bool = True) -> str:
        return self._host.spawn(f"{CONTROL} {shlex.join(map(str, words))}").wait(check=check).output

    def _proc(self, name: str) -> str:
        return self._host.spawn(f"cat /proc/{self._pid}/{name}").wait().stdout

    @property
    def cpu_seconds(self) -> float:
        return int(self._proc("schedstat").split()[0]) / 1e9

    @property
    def memory(self) -> int:
        """In bytes."""
        return 1024 * int(re.findall(r"RssAnon:\s+(\d+)", self._proc("status"))[0])


def use_umad(node: Node, stack: Stack = "weft") -> None:
    node.run("[ ! -d /sys/module/ib_umad ] || rmmod ib_umad; "
             f"modprobe {'' if stack == 'weft' else '--ignore-install'} ib_umad")
    version = node.run("cat /sys/module/ib_umad/version", check=False).stdout
    if ("weft" in version) != (stack == "weft"):
        raise LabError(f"{node.name} should have {stack}'s ib_umad loaded")


def plug(node: Node) -> None:
    if node.stack != "weft":
        raise LabError(f"{node.name} has inbox's rdma_rxe, which has no InfiniBand link")
    use_umad(node)
    node.run(f"rdma link add {DEVICE} type rxe_ib netdev eth0 && echo {ADDRESS} >{SYSFS}/switch")


def unplug(node: Node) -> None:
    node.run(f"set -e; [ ! -d {SYSFS} ] || rdma link delete {DEVICE}; "
             "for name in ib_ipoib ib_umad; do [ ! -d /sys/module/$name ] || rmmod $name; done")


def wait_for_state(node: Node, state: str) -> None:
    node.wait_for(f"[[ $(<{SYSFS}/ports/1/state) == *{state} ]]", PATIENCE)


def start_opensm(node: Node, options: str = "") -> Job:
    wait_for_state(node, "[^N]")  # Anything but DOWN.
    # By itself it would take the first port that is active, which is rxe0's.
    job = node.spawn(f"{OPENSM} --guid {guid(node):#x} {options}")
    job.wait_for_output("Entering (MASTER|STANDBY) state", PATIENCE)
    return job


def lid(node: Node) -> int:
    return int(node.read(f"{SYSFS}/ports/1/lid"), 0)


def guid(node: Node) -> int:
    """From the MAC address, as docs/infiniband.md says."""
    mac = int(node.mac.replace(":", ""), 16) ^ 0x02 << 40
    return mac >> 24 << 40 | 0xfffd << 24 | mac & 0xffffff


def ipoib_address(node: Node) -> str:
    return f"203.0.113.{node.number}"


def start_ipoib(node: Node, mode: str = "datagram") -> None:
    node.run(f"""set -e
        modprobe ib_ipoib
        ip link set ib0 down
        echo {mode} >/sys/class/net/ib0/mode
        ip address replace {ipoib_address(node)}/24 dev ib0
        ip link set ib0 up""")
    node.wait_for("[ $(</sys/class/net/ib0/operstate) = up ]", PATIENCE)


def bring_up(lab: Lab) -> Job:
    """Plug every node into a switch that runs, with opensm on the first and IPoIB on all.

    Returns opensm.
    """
    lab.each(plug)
    opensm = start_opensm(lab.nodes[0])
    lab.each(lambda node: wait_for_state(node, "ACTIVE"))
    lab.each(start_ipoib)
    return opensm
