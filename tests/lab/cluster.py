# SPDX-License-Identifier: GPL-2.0-only
"""A lab: guests, their network, and the folder of their consoles and shared files."""

import itertools
import json
import os
import shlex
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Literal

from . import cache, host, images, initramfs, kernels, ssh
from .errors import LabError
from .image import Image
from .job import TIMEOUT, Command, Job, Result, as_script
from .network import MAX_NODES, Network
from .node import Node, NodeSpec
from .qemu import Machine, Qemu
from .wire import Faults, Wire

CMDLINE = [
    "console=ttyS0", "loglevel=5", "printk.devkmsg=on", "net.ifnames=0", "random.trust_cpu=on",
    # A wedged guest ends, and so its commands need not wait for their deadlines.
    "panic=-1", "oops=panic", "softlockup_panic=1", "hung_task_panic=1",
    "sysctl.kernel.hung_task_timeout_secs=60",
    # These only cost time under emulation, or trip over its uneven clock.
    "mitigations=off", "cryptomgr.notests", "no_timer_check", "tsc=reliable", "noreplace-smp",
    "8250.nr_uarts=1",
]
SYSTEM_CMDLINE = ["lab_init=/sbin/init", "rw", "systemd.show_status=error",
                  "systemd.default_timeout_start_sec=600"]
DEBUG_CMDLINE = ["slub_debug=FZP"]


class Lab:
    def __init__(self, specs: Iterable[NodeSpec], boot: Literal["quick", "system"] = "quick",
                 debug: bool = True) -> None:
        self.specs = list(specs)
        if not 1 <= len(self.specs) <= MAX_NODES:
            raise LabError(f"a lab has 1 to {MAX_NODES} nodes, not {len(self.specs)}")
        if boot not in ("quick", "system"):
            raise LabError(f"there is no boot {boot!r}; choose quick or system")
        self.nodes: list[Node] = []
        self._system = boot == "system"
        self._debug = debug
        self._cleanup = ExitStack()
        self._weft_rules: dict[str, dict[str, str]] = {}
        self._sharing = threading.Lock()
        self._captures = itertools.count(1)

    def __enter__(self) -> "Lab":
        return self.open()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def open(self) -> "Lab":
        host.require_root()
        host.install_dependencies("tests/lab")
        try:
            self._start()
        except BaseException as error:
            if isinstance(error, LabError) and self.nodes:
                error.add_note(f"The consoles are in {self.keep_consoles('boot')}")
            self.close()
            raise
        return self

    def close(self) -> None:
        self._cleanup.close()

    def before_closing(self, action: Callable[["Lab"], object]) -> None:
        self._cleanup.callback(action, self)

    # The host's side

    @property
    def holder(self) -> int:
        """The process whose namespaces are the lab's."""
        return self._network.holder

    def spawn(self, command: Command) -> Job:
        return self._network.spawn(as_script(command))

    def run(self, command: Command, timeout: float = TIMEOUT, check: bool = True) -> Result:
        return self.spawn(command).wait_or_kill(timeout, check)

    def new_socket(self, kind: socket.SocketKind) -> socket.socket:
        return self._network.new_socket(kind)

    def share(self, path: Path) -> str:
        # A new file, in case a guest is running the old one.
        (self.shared / path.name).unlink(missing_ok=True)
        shutil.copy(path, self.shared)
        return f"/lab/{path.name}"

    def as_installed(self, node: Node) -> str:
        """A prefix with which a command on a quick-booted node finds our modules as after DKMS."""
        kernel = kernels.get(node.kernel)
        view = self.shared / "installed" / kernel.name
        if not view.exists():
            self._share_weft(node.kernel)
            shutil.copytree(kernel.module_index(), view)
            (view / "kernel").symlink_to("/run/inbox/kernel")
            (view / "updates").symlink_to(f"/lab/modules/{kernel.name}")
        modules = f"/lib/modules/{kernel.release}"
        return shlex.join(["unshare", "--mount", "sh", "-ec", f"""
            mount --mkdir --bind {modules} /run/inbox
            mount --bind /lab/installed/{kernel.name} {modules}
            exec "$@"
        """, "-"])

    def faults(self, loss: float = 0, duplicate: float = 0, reorder: float = 0, delay: float = 0,
               rate: float = 0, seed: int = 0,
               nodes: Sequence[Node] | None = None) -> AbstractContextManager[Faults]:
        return self._wire.faults(Faults(loss, duplicate, reorder, delay, rate, seed),
                                 [node.number for node in (self.nodes if nodes is None else nodes)])

    def capture(self) -> AbstractContextManager[Path]:
        return self._wire.capture(self.folder / f"capture{next(self._captures)}.pcap")

    def ssh_config(self) -> Path:
        """Let this host in, and return a file for `ssh -F` that knows the nodes by name."""
        config = self.folder / "ssh_config"
        if not config.exists():
            ssh.make_key(self.folder)
            self.each(partial(ssh.admit, folder=self.folder, start_sshd=not self._system))
            ssh.write_config(config, self.nodes)
        return config

    def inventory(self) -> Path:
        path = self.folder / "inventory.json"
        path.write_text(json.dumps(ssh.inventory(self.ssh_config(), self.nodes), indent=2))
        return path

    def kill(self, node: Node) -> None:
        """Cut its power. It is no longer one of the nodes."""
        node.check()
        self.nodes.remove(node)
        node.power_off()

    # All nodes at once

    def each(self, action: Callable[[Node], object]) -> None:
        """Do something on every node in parallel, and raise the first error."""
        pool = ThreadPoolExecutor(MAX_NODES)
        futures = [pool.submit(action, node) for node in self.nodes]
        # Ctrl-C must not wait for the threads. They end when the guests do.
        pool.shutdown(wait=False)
        for error in [future.exception() for future in futures]:
            if error:
                raise error

    def check(self) -> None:
        self.each(Node.check)

    def check_leaks(self) -> None:
        self.each(Node.check_leaks)

    def kill_jobs(self) -> None:
        self._network.kill_jobs()
        self.each(Node.kill_jobs)

    def keep_consoles(self, label: str) -> Path:
        """Copy the consoles to a folder that outlives the lab."""
        parent = cache.ROOT / "consoles"
        parent.mkdir(exist_ok=True)
        kept = Path(tempfile.mkdtemp(dir=parent, prefix=f"{time.strftime('%F-%H%M%S')}-{label}-"))
        for console in self.folder.glob("*.log"):
            shutil.copy(console, kept)
        return kept

    # Booting

    def _start(self) -> None:
        self._make_folder()
        machines = [self._machine(number, spec) for number, spec in enumerate(self.specs, 1)]
        for spec in self.specs:
            if "weft" in (spec.stack, spec.rds) and not self._system:
                self._share_weft(spec.kernel)

        qemus = self._cleanup.enter_context(ExitStack())
        self._network = Network(len(self.specs))
        self._cleanup.callback(self._network.close)
        self._network.connect()
        self._wire = Wire(self._network)

        for spec, machine in zip(self.specs, machines):
            qemu = Qemu(machine, self.holder)
            qemus.callback(qemu.reap)
            self.nodes.append(Node(spec, machine, qemu, partial(self._share_weft, spec.kernel)))
        with host.step("booting " + ", ".join(f"{node.name} ({node.kernel})"
                                              for node in self.nodes)):
            self.each(lambda node: node.finish_boot(self._system))
        self.check()

    def _make_folder(self) -> None:
        with cache.locked("labs") as labs:
            for folder in labs.glob("*/"):
                cache.remove_unless_locked(folder)  # Its lab got SIGKILL.
            self.folder = Path(tempfile.mkdtemp(dir=labs, prefix=""))
            lock = cache.try_lock(self.folder)
        assert lock is not None
        self._cleanup.callback(self._remove_folder, lock)
        self.shared = self.folder / "shared"
        self.shared.mkdir()

    def _remove_folder(self, lock: int) -> None:
        with cache.locked("labs"):
            shutil.rmtree(self.folder)
            os.close(lock)

    def _image(self, spec: NodeSpec) -> Image:
        if spec.image:
            return spec.image
        if not self._system:
            return images.guest()
        if spec.stack == "weft":
            return images.with_weft(images.guest(spec.kernel))
        return images.guest(spec.kernel)

    def _machine(self, number: int, spec: NodeSpec) -> Machine:
        kernel = kernels.get(spec.kernel)
        poison = self._debug and spec.kernel != kernels.DEBUG  # KASAN sees more, and both are slow.
        cmdline = [*CMDLINE, *(DEBUG_CMDLINE if poison else []),
                   *(SYSTEM_CMDLINE if self._system else []), spec.cmdline]
        return Machine(number=number, cpus=spec.cpus, memory=spec.memory, kernel=kernel,
                       initramfs=initramfs.build(kernel), cmdline=" ".join(cmdline),
                       disk=self._image(spec).disk(),
                       exports={"lab": self.shared, "modules": kernel.modules},
                       console=self.folder / f"node{number}.log", firmware=spec.firmware)

    def _share_weft(self, name: str) -> dict[str, str]:
        """Put our modules in the shared folder, and return each one's rule for modprobe."""
        with self._sharing:
            if name not in self._weft_rules:
                kernel = kernels.get(name)
                out = self.shared / "modules" / kernel.name
                shutil.copytree(kernel.weft_modules(), out,
                                ignore=shutil.ignore_patterns(kernels.NOTES))
                self._weft_rules[name] = {
                    module.stem: _modprobe_rule(module, f"/lab/modules/{kernel.name}")
                    for module in out.glob("*.ko")}
        return self._weft_rules[name]


def _modprobe_rule(module: Path, folder: str) -> str:
    depends = host.run(["modinfo", "--field=depends", module]).strip().replace(",", " ")
    soft = " ".join(host.run(["modinfo", "--field=softdep", module]).replace("pre:", "").split())
    first = f"modprobe -a {depends} {soft} && " if depends or soft else ""
    return f"install {module.stem} {first}insmod {folder}/{module.name} $CMDLINE_OPTS\n"
