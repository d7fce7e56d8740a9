# SPDX-License-Identifier: GPL-2.0-only
"""One QEMU process: its devices, its monitor, and the choice between KVM and emulation."""

import json
import re
import socket
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache as once
from pathlib import Path

from . import cache, host, network
from .errors import KernelError
from .firmware import Firmware
from .kernels import Kernel

QEMU = ["qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"]
KVM = ["-accel", "kvm", "-cpu", "host"]

# Westmere has the CRC instructions, and none of the vector ones that are slow to emulate. RDRAND
# spares older kernels a wait for entropy.
TCG = ["-accel", "tcg", "-cpu", "Westmere,+rdrand"]

KVM_PROBE_SECONDS = 5


def accelerator(kernel: Kernel) -> list[str]:
    """Try KVM on a real kernel, once per boot of the host: some nested hosts only seem to have it.

    A kernel that has no root disk runs all of its start-up, and then panics.
    """
    def probe(out: Path) -> None:
        console = subprocess.run(
            ["timeout", "--signal=KILL", str(KVM_PROBE_SECONDS), *QEMU, *KVM, "-m", "512",
             "-serial", "stdio", "-kernel", kernel.vmlinuz,
             "-append", "console=ttyS0 quiet panic=-1"],
            stdin=subprocess.DEVNULL, capture_output=True).stdout
        if b"Unable to mount root" in console:
            (out / "works").touch()
        else:
            host.say("KVM cannot boot a kernel here, so guests are emulated")

    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return KVM if (cache.entry("kvm", [boot], "trying KVM", probe) / "works").exists() else TCG


@once
def _clock_option() -> str:
    """Guests read the host's time-stamp counter, so tell them its rate.

    Left to measure it on a busy host, one can be wrong sixfold, and all its timeouts with it.
    """
    return "tsc_early_khz=" + host.run([cache.program("tsc_khz", "tsc_khz.c")]).strip()


@dataclass(frozen=True)
class Machine:
    """Everything that QEMU needs to boot a node."""

    number: int
    cpus: int
    memory: int
    kernel: Kernel
    initramfs: Path
    cmdline: str
    disk: Path
    exports: Mapping[str, Path]
    """Host folders, by their 9p tags."""
    console: Path
    firmware: Firmware | None


def _escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def firmware_arguments(firmware: Firmware) -> list[str]:
    folder = _escape(firmware.folder)
    return ["-machine", "q35,smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on",
            "-drive", f"if=pflash,format=raw,readonly=on,file={folder}/code",
            "-drive", f"if=pflash,format=raw,file={folder}/variables",
            "-drive", f"if=ide,format=raw,snapshot=on,file=fat:{folder}/partition"]


def _boot_arguments(machine: Machine) -> list[str]:
    cmdline = f"{_clock_option()} {machine.cmdline}"
    if machine.firmware:
        machine.firmware.set_kernel(machine.kernel, machine.initramfs, cmdline)
        return firmware_arguments(machine.firmware)
    return ["-kernel", str(machine.kernel.vmlinuz), "-initrd", str(machine.initramfs),
            "-append", cmdline]


def _arguments(machine: Machine, channel: int, monitor: int) -> list[str]:
    arguments = [
        *QEMU, *accelerator(machine.kernel), "-smp", str(machine.cpus), "-m", str(machine.memory),
        *_boot_arguments(machine),
        "-chardev", f"file,id=console,append=on,path={_escape(machine.console)}",
        "-serial", "chardev:console",
        "-chardev", f"socket,id=monitor,fd={monitor}", "-mon", "monitor,mode=control",
        "-chardev", f"socket,id=channel,fd={channel}",
        "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=channel",
        "-drive", f"if=virtio,format=raw,snapshot=on,file={_escape(machine.disk)}",
    ]
    for interface, tap in enumerate(["tap", "mgmt"]):
        arguments += [
            "-netdev", f"tap,id={tap},ifname={tap}{machine.number},script=no,downscript=no",
            "-device", f"virtio-net-pci,id=eth{interface},netdev={tap},romfile=,"
                       f"mac={network.mac(machine.number, interface)}"]
    for tag, folder in machine.exports.items():
        # Only the lab's own folder is writable; the others are in the cache.
        arguments += ["-virtfs", f"local,mount_tag={tag},path={_escape(folder)},"
                                 f"security_model=none,readonly={'off' if tag == 'lab' else 'on'}"]
    return arguments


class Qemu:
    """Runs in the lab's namespaces, and ends with them."""

    def __init__(self, machine: Machine, holder: int) -> None:
        self.channel, their_channel = socket.socketpair()
        monitor, their_monitor = socket.socketpair()
        theirs = their_channel.fileno(), their_monitor.fileno()
        with their_channel, their_monitor, monitor, open(machine.console, "a") as console:
            self._process = subprocess.Popen(
                [*network.enter(holder), *_arguments(machine, *theirs)], pass_fds=theirs,
                stdin=subprocess.DEVNULL, stdout=console, stderr=console, process_group=0)
            self._monitor = monitor.makefile("rw")
        self._negotiated = False

    def set_link(self, up: bool) -> None:
        self._execute("set_link", name="eth0", up=up)

    def set_running(self, running: bool) -> None:
        self._execute("cont" if running else "stop")

    def instruction_pointer(self) -> int:
        registers = self._execute("human-monitor-command", **{"command-line": "info registers"})
        return int(re.findall(r"[RE]IP=(\w+)", str(registers))[0], 16)

    def kill(self) -> None:
        self._process.kill()

    def reap(self) -> None:
        self._process.wait()
        self._monitor.close()

    def _execute(self, command: str, **arguments: object) -> object:
        if not self._negotiated:
            self._negotiated = True
            self._execute("qmp_capabilities")
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor,
              flush=True)
        for reply in map(json.loads, self._monitor):
            if "error" in reply:
                raise KernelError(f"QEMU refused {command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
        raise KernelError(f"QEMU ended before it answered {command}")
