# SPDX-License-Identifier: GPL-2.0-only
"""A guest, as tests see it."""

import re
import shlex
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import kernels, network
from .channel import Channel
from .console import Console
from .endpoint import POLL_SECONDS, STACKS, Endpoint, Stack
from .errors import KernelError, LabError
from .firmware import Firmware
from .image import Image
from .job import TIMEOUT, Command, Job, as_script
from .qemu import Machine, Qemu

BOOT_TIMEOUT = 600
DEFAULT_MTU = 1500

MOUNT_9P = "mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144"

# Makes modprobe, and so the kernel's autoloading too, take modules from the host's build.
MODPROBE_RULES = "/run/modprobe.d/lab.conf"

LOADED_STACK = """
if [ ! -d /sys/module/rdma_rxe ]; then echo none
elif [ -e /sys/module/rdma_rxe/version ]; then echo "$(</sys/module/rdma_rxe/version)"
else echo inbox; fi
"""

RXE_PARAMETERS = "/sys/module/rdma_rxe/parameters"

UNLOAD = """
for device in /sys/class/infiniband/*; do
    [ ! -e "$device/parent" ] || %s
done
[ ! -d /sys/module/rdma_rxe ] || rmmod rdma_rxe
"""

# In the order of unloading. A stack's modules come as a set, and never mix with the other's.
RDS_MODULES = ("rds_tcp", "rds_rdma", "rds")

EACH_RDS_MODULE = f"""
for name in {" ".join(RDS_MODULES)}; do
    [ -d /sys/module/$name ] || continue
    %s
done
"""
LOADED_RDS = EACH_RDS_MODULE % "v=; read v </sys/module/$name/version; echo $name $v"
UNLOAD_RDS = EACH_RDS_MODULE % "rmmod $name"

# kmemleak reports an object only when two scans find it unchanged, and it is five seconds old.
LEAK_SCAN = """
set -e
sleep 5
echo scan >/sys/kernel/debug/kmemleak
echo scan >/sys/kernel/debug/kmemleak
cat /sys/kernel/debug/kmemleak
echo clear >/sys/kernel/debug/kmemleak
"""

# Live objects only, once those that wait for a grace period have gone.
KERNEL_BYTES = """
sleep 2
echo 3 >/proc/sys/vm/drop_caches
echo 1 | tee /sys/kernel/slab/*/shrink >/dev/null
awk 'FILENAME ~ /slabinfo/ { sum += $2 * $4 } /^VmallocUsed/ { sum += $2 * 1024 }
     END { printf "%d", sum }' /proc/slabinfo /proc/meminfo
"""


def _validate(stack: Stack) -> None:
    if stack not in STACKS:
        raise LabError(f"there is no stack {stack!r}; choose weft or inbox")


def _rds_set(stack: Stack | None) -> dict[str, Stack]:
    return dict.fromkeys(RDS_MODULES, stack) if stack else {}


@dataclass(frozen=True)
class NodeSpec:
    kernel: str = kernels.DEFAULT
    stack: Stack | None = "weft"
    cpus: int = 1
    memory: int = 1024
    """In MiB."""
    cmdline: str = ""
    image: Image | None = None
    rds: Stack | None = None
    firmware: Firmware | None = None

    def __post_init__(self) -> None:
        kernels.validate(self.kernel)
        for stack in self.stack, self.rds:
            if stack is not None:
                _validate(stack)
        if self.cpus < 1:
            raise LabError(f"a node needs at least one CPU, not {self.cpus}")


def specs_of(kernel: str, stacks: Iterable[Stack], cpus: int = 1,
             image: Image | None = None) -> list[NodeSpec]:
    """Nodes with which to test Weft on a kernel. Those of inbox may get another."""
    cpus = max(cpus, kernels.least_cpus(kernel))
    return [NodeSpec(kernels.peer_of(kernel) if stack == "inbox" else kernel, stack, cpus,
                     image=image) for stack in stacks]


class Node(Endpoint):
    def __init__(self, spec: NodeSpec, machine: Machine, qemu: Qemu,
                 weft_rules: Callable[[], dict[str, str]]) -> None:
        self.name = f"node{machine.number}"
        self.number = machine.number
        self.addr = network.address(self.number)
        self.addr6 = network.address6(self.number)
        self.management_addr = network.management_address(self.number)
        self.mac = network.mac(self.number)
        self.kernel = spec.kernel
        self.release = machine.kernel.release
        self.stack = spec.stack
        self.can_have_our_rxe = "rxe" in machine.kernel.components
        self.rds: Stack | None = None
        self._first_rds = spec.rds
        self._qemu = qemu
        self._weft_rules = weft_rules
        self._channel = Channel(self.name, qemu.channel)
        self._console = Console(machine.console)
        self._parameters = ""

    def __repr__(self) -> str:
        return f"<{self.name}: {self.stack} on {self.kernel}>"

    def spawn(self, command: Command) -> Job:
        return self._channel.spawn(as_script(command))

    # The stack

    def loaded_stack(self) -> Stack | None:
        answer = self.run(LOADED_STACK).stdout.strip()
        if answer == "none":
            return None
        # Where the kernel cannot have our rxe, both stacks stand on its own.
        if self.stack and not self.can_have_our_rxe:
            return self.stack
        return "weft" if "weft" in answer else "inbox"

    def assert_stack(self) -> None:
        if self.stack and (loaded := self.loaded_stack()) != self.stack:
            raise LabError(f"{self.name} should have {self.stack}'s rdma_rxe loaded, "
                           f"but has {loaded or 'none'}")

    def add_link(self) -> str:
        """The command that makes rxe0. A kernel too old for our rxe has no `rdma link add`."""
        if self.can_have_our_rxe:
            return "rdma link add rxe0 type rxe netdev eth0"
        return f"echo eth0 >{RXE_PARAMETERS}/add"

    def delete_link(self, name: str = "rxe0") -> str:
        if self.can_have_our_rxe:
            return f"rdma link delete {name}"
        return f"tee {RXE_PARAMETERS}/remove <<<{name}"

    def use_stack(self, stack: Stack, parameters: str = "") -> None:
        _validate(stack)
        self._spare_inbox_rds()
        self.run(f"""set -e
            {UNLOAD % self.delete_link("${device##*/}")}
            {self._write_rules(stack, self.rds)}
            modprobe rdma_ucm
            modprobe rdma_rxe {parameters}
            {self.add_link()}""")
        self.stack, self._parameters = stack, parameters
        self.assert_stack()
        self.gid_index()

    def loaded_rds(self) -> dict[str, Stack]:
        """Whose each of the loaded RDS modules is."""
        lines = [line.partition(" ") for line in self.run(LOADED_RDS).stdout.splitlines()]
        return {name: "weft" if "weft" in version else "inbox" for name, _, version in lines}

    def assert_rds(self) -> None:
        if (loaded := self.loaded_rds()) != _rds_set(self.rds):
            raise LabError(f"{self.name} should have {self.rds or 'nobody'}'s RDS loaded, "
                           f"but has {loaded or 'none'}")

    def use_rds(self, stack: Stack | None) -> None:
        if stack is not None:
            _validate(stack)
        self._spare_inbox_rds()
        self.run(f"""set -e
            {UNLOAD_RDS}
            {self._write_rules(self.stack, stack)}
            {"modprobe -a rds rds_rdma rds_tcp" if stack else ""}""")
        self.rds = stack
        self.assert_rds()

    def _spare_inbox_rds(self) -> None:
        if self.rds == "inbox":
            raise LabError(f"{self.name} has inbox's RDS, which can hang for ever when it is "
                           "unloaded or loses its device; boot another node instead")

    def _write_rules(self, stack: Stack | None, rds: Stack | None) -> str:
        """A command after which modprobe takes RDS from one stack, and the rest from another."""
        rules = self._weft_rules() if "weft" in (stack, rds) else {}
        owners = dict.fromkeys(RDS_MODULES, rds or stack)
        owners["weft_conn"] = "weft"
        text = "".join(rule for name, rule in rules.items() if owners.get(name, stack) == "weft")
        return (f"mkdir -p {Path(MODPROBE_RULES).parent}; "
                f"printf %s {shlex.quote(text)} >{MODPROBE_RULES}")

    # The test network

    @property
    def can_offload(self) -> bool:
        """Whether both the guest's driver and QEMU have UDP segmentation offload."""
        features = self.run("ethtool -k eth0").stdout
        return bool(re.search(r"^\s*tx-udp-segmentation: \w+$", features, re.MULTILINE))

    def set_offload(self, on: bool) -> None:
        if self.can_offload:
            self.run(f"ethtool -K eth0 tx-udp-segmentation {'on' if on else 'off'}")
        elif on:
            raise LabError(f"{self.name} has no UDP segmentation offload: it takes Linux 6.2 in "
                           "the guest and on the host, and QEMU 10; test can_offload first")

    def set_mtu(self, mtu: int) -> None:
        if mtu > network.MAX_MTU:
            raise LabError(f"the test network's MTU is at most {network.MAX_MTU}, not {mtu}")
        self.run(f"ip link set eth0 mtu {mtu}")

    def set_link(self, up: bool) -> None:
        self._qemu.set_link(up)
        self.wait_for(f"[ $(</sys/class/net/eth0/carrier) = {int(up)} ] && "
                      f"[ $(</sys/class/net/eth0/operstate) {'!=' if up else '='} down ]")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self._qemu.set_running(False)
        try:
            yield
        finally:
            self._qemu.set_running(True)

    # Health

    @property
    def console(self) -> str:
        return self._console.text

    def instruction_pointer(self) -> int:
        """Of the first CPU."""
        return self._qemu.instruction_pointer()

    def kernel_bytes(self) -> int:
        return int(self.run(KERNEL_BYTES).stdout)

    def check(self) -> None:
        """Raise KernelError for what the kernel has complained of since the last check."""
        try:
            self._flush_console()
        finally:
            if complaint := self._console.new_complaint():
                raise KernelError(f"{self.name}'s kernel complained:\n{complaint}")

    def check_leaks(self) -> None:
        """On the debug kernel, raise KernelError for memory that nothing points to any more."""
        if self.kernel == kernels.DEBUG and (report := self.run(LEAK_SCAN, timeout=600).stdout):
            self._flush_console()
            self._console.new_complaint()  # It only announces the same report.
            raise KernelError(f"{self.name}'s kernel leaked memory:\n{report}")

    def _flush_console(self) -> None:
        """The kernel may print late, but it prints in order."""
        marker = f"lab: checked {uuid.uuid4().hex[:8]}"
        self.run(f"echo '<3>{marker}' >/dev/kmsg")
        deadline = time.monotonic() + TIMEOUT
        while marker not in self.console:
            if time.monotonic() > deadline:
                raise KernelError(f"{self.name}'s console has gone silent")
            time.sleep(POLL_SECONDS / 10)

    # What Lab calls

    def finish_boot(self, system: bool) -> None:
        self._channel.wait_for_hello(BOOT_TIMEOUT)
        if system:
            self.wait_for("[ -S /run/systemd/private ]", BOOT_TIMEOUT)
            # A failed unit is for the test to judge.
            self.wait_for("[[ $(systemctl is-system-running --wait) =~ running|degraded ]]",
                          BOOT_TIMEOUT)
        self.run(f"""set -e
            echo {self.name} >/proc/sys/kernel/hostname
            echo 7 >/proc/sys/kernel/printk
            mkdir -p /lab
            {MOUNT_9P} lab /lab
            if [ ! -d /lib/modules/{self.release} ]; then
                mkdir -p /lib/modules/{self.release}
                {MOUNT_9P},ro,cache=loose modules /lib/modules/{self.release}
            fi
            cd /proc/sys/net/ipv6/conf
            echo 1 >eth1/disable_ipv6
            echo 0 | tee eth0/accept_dad eth0/router_solicitations
            echo 1 >eth0/keep_addr_on_down
            ip -batch - <<<'link set lo up
                link set eth0 up
                link set eth1 up
                address add {self.addr}/24 dev eth0
                address add {self.addr6}/64 dev eth0 nodad
                address add {self.management_addr}/24 dev eth1'""")
        self.set_offload(False)
        if self.stack and not system:
            self.use_stack(self.stack)
        self.assert_stack()
        if self._first_rds:
            self.use_rds(self._first_rds)

    def power_off(self) -> None:
        self._qemu.kill()

    def kill_jobs(self) -> None:
        self._channel.kill_jobs()

    def can_reset(self, stack: Stack, rds: Stack | None) -> bool:
        """Inbox's RDS stays until the guest ends, and so does the device under it."""
        return self.rds != "inbox" or (stack, rds, "") == (self.stack, self.rds, self._parameters)

    def reset(self, stack: Stack, rds: Stack | None = None) -> None:
        """Undo what the methods above can do, for the next test."""
        self.set_link(True)
        self.set_mtu(DEFAULT_MTU)
        self.set_offload(False)
        has_device = self.run("[ -e /sys/class/infiniband/rxe0 ]", check=False).returncode == 0
        if self._parameters or not has_device or not stack == self.stack == self.loaded_stack():
            self.use_stack(stack)
        if rds != self.rds or self.loaded_rds() != _rds_set(rds):
            self.use_rds(rds)
