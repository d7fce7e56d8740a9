# SPDX-License-Identifier: GPL-2.0-only
"""Test programs that can outlive neither their deadline nor the process that ran them."""

import ctypes
import os
import signal
import subprocess
import tempfile
import threading
import time
from typing import Any, Dict, List, Optional

# The argument spec that pair_client and pair_server share.
COMMAND_OPTIONS = {
    "check": {"type": "str", "required": True},
    "argv": {"type": "list", "elements": "str", "required": True},
    "timeout": {"type": "float", "required": True},
    "transport": {"type": "str", "choices": ["tcp", "rdma_cm", "umad", "kdapl"],
                  "default": "tcp"},
    "port": {"type": "int", "default": 0},
    "heartbeat": {"type": "bool", "default": False},
    "harmless": {"type": "str", "default": ""},
}

_PR_SET_PDEATHSIG = 1
_KILL_SECONDS = 10
_MAX_BYTES = 1 << 20
_MAX_LINES = 100
_MAX_COLUMNS = 200


class Heartbeat:
    """A thread on every CPU that sleeps in short steps, and notes how late it wakes."""

    _STEP = 0.25

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._last = dict.fromkeys(os.sched_getaffinity(0), time.monotonic())
        self._longest = dict.fromkeys(self._last, 0.0)
        for cpu in self._last:
            threading.Thread(target=self._beat, args=(cpu,), daemon=True).start()

    def _beat(self, cpu: int) -> None:
        os.sched_setaffinity(0, {cpu})
        while not self._stopping.wait(self._STEP):
            now = time.monotonic()
            self._longest[cpu] = max(self._longest[cpu], now - self._last[cpu])
            self._last[cpu] = now

    def stop(self) -> float:
        """The longest pause in seconds, counting one that has not ended."""
        self._stopping.set()
        unfinished = time.monotonic() - min(self._last.values())
        return max(0.0, max(unfinished, *self._longest.values()) - self._STEP)


class Process:
    """One running command. Start it from the main thread, whose death kills it."""

    def __init__(self, command: Dict[str, Any]) -> None:
        self.command = command
        self._output = tempfile.TemporaryFile()
        prctl = ctypes.CDLL(None).prctl
        # Without stdbuf, a program that is killed takes its output with it.
        self._child = subprocess.Popen(
            ["stdbuf", "-oL", "--"] + command["argv"], env=dict(os.environ, LC_ALL="C"),
            stdin=subprocess.DEVNULL, stdout=self._output, stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL)))
        self.pid = self._child.pid
        self._heartbeat = Heartbeat() if command["heartbeat"] else None

    def running(self) -> bool:
        return self._child.poll() is None

    def _wait(self, seconds: float) -> Optional[int]:
        try:
            return self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def _tail(self) -> List[str]:
        size = os.fstat(self._output.fileno()).st_size
        data = os.pread(self._output.fileno(), _MAX_BYTES, max(0, size - _MAX_BYTES))
        lines = data.decode(errors="replace").splitlines()
        return [line[:_MAX_COLUMNS] for line in lines[-_MAX_LINES:]]

    def finish(self, seconds: float) -> Dict[str, Any]:
        """Give it so long to exit, then kill it. The result's rc is None if it was killed."""
        rc = self._wait(seconds)
        if rc is None:
            os.killpg(self.pid, signal.SIGKILL)
        # The wait is bounded, because a process stuck in a driver ignores SIGKILL.
        stuck = self._wait(_KILL_SECONDS) is None
        with self._output:
            output = self._tail()
        harmless = self.command["harmless"]
        if rc is not None and rc > 0 and harmless and any(harmless in line for line in output):
            rc = 0
        return {
            "check": self.command["check"],
            "argv": self.command["argv"],
            "timeout": self.command["timeout"],
            "rc": rc,
            "stuck": stuck,
            "output": output,
            "pause": self._heartbeat.stop() if self._heartbeat else None,
        }


def detach() -> None:
    """Let go of the SSH session, which would otherwise wait for us."""
    os.setsid()
    os.chdir("/")
    with open(os.devnull, "r+b") as null:
        for fd in range(3):
            os.dup2(null.fileno(), fd)


def run_in_turn(commands: List[Dict[str, Any]]) -> List[Dict[str, Any]]:
    """Run commands up to the first that fails; a broken pair then costs one timeout."""
    runs = []
    for command in commands:
        runs.append(Process(command).finish(command["timeout"]))
        if runs[-1]["rc"] != 0:
            break
    return runs
