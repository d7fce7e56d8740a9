# SPDX-License-Identifier: GPL-2.0-only
"""What a guest has in common with a real machine: it runs commands, and has an rxe0."""

import ipaddress
import shlex
import time
from abc import ABC, abstractmethod
from typing import Literal

from .errors import LabTimeout
from .host import tail
from .job import TIMEOUT, Command, Job, Result

Stack = Literal["weft", "inbox"]
STACKS: tuple[Stack, ...] = ("weft", "inbox")

POLL_SECONDS = 0.05
MAX_POLL_SECONDS = 2

FIND_GID = """
for ((i = 0; i < 1024; i++)); do
    read gid </sys/class/infiniband/rxe0/ports/1/gids/$i && [ $gid = %s ] && echo $i && exit
done 2>/dev/null
false
"""


class Endpoint(ABC):
    name: str
    addr: str
    addr6: str
    stack: Stack | None

    @abstractmethod
    def spawn(self, command: Command) -> Job:
        """Start a command, as root."""

    @abstractmethod
    def use_stack(self, stack: Stack) -> None:
        """Load that stack's rdma_rxe afresh, and make rxe0."""

    def run(self, command: Command, timeout: float = TIMEOUT, check: bool = True) -> Result:
        return self.spawn(command).wait_or_kill(timeout, check)

    def wait_for(self, command: Command, timeout: float = 60) -> Result:
        start = time.monotonic()
        while (result := self.run(command, timeout, check=False)).returncode != 0:
            if (waited := time.monotonic() - start) > timeout:
                raise LabTimeout(f"{self.name}: `{result.command}` still fails after "
                                 f"{timeout:g} s:\n{tail(result.output)}")
            # Each try takes the guest's CPU from what is being waited for, so back off.
            time.sleep(min(POLL_SECONDS + waited / 4, MAX_POLL_SECONDS))
        return result

    def read(self, path: str) -> str:
        return self.run(["cat", path]).stdout

    def write(self, path: str, text: str) -> None:
        self.run(f"printf %s {shlex.quote(text)} >{shlex.quote(path)}")

    def gid_index(self, ipv6: bool = False) -> int:
        gid = ipaddress.IPv6Address(self.addr6 if ipv6 else f"::ffff:{self.addr}")
        return int(self.wait_for(FIND_GID % gid.packed.hex(":", 2)).stdout)
