# SPDX-License-Identifier: GPL-2.0-only
"""The checks of a pair's kernel DAPL."""

from typing import Optional, Sequence

from .check import OutputError, Program
from .records import Endpoint, Settings


class Dapl(Program):
    """Sends, RDMA writes and RDMA reads between kernels, with the data checked."""
    name = tag = service = "dapl"
    title = "kDAPL"
    program = "kdapltest"
    transport = "kdapl"
    next_step = ("look for the adapter in /proc/driver/dat on both nodes; if rping fails too, "
                 "mend that first")
    _OPERATIONS = "client SR 4096 2 server RW 10000 server RR 10000 server SR 256 client SR 256"

    def arguments(self, settings: Settings, own: Endpoint, port: int,
                  server: Optional[Endpoint]) -> list[object]:
        adapter = own["port"]["device"] + chr(ord("a") + own["port"]["number"] - 1)
        test = ["S"] if not server else [
            "T", "-s", server["address"], "-i", "10", "-V", *self._OPERATIONS.split()]
        return ["-D", adapter, "-n", port, "-T", *test]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        if not any(line.startswith("Validated ") for line in output):
            raise OutputError("no data was validated")
        return 1


class InterruptedConnect(Dapl):
    """Ctrl-C at moments that span a connection's life on fast and on slow nodes, then a test."""
    name = title = tag = "dapl_interrupted_connect"
    next_step = "look for a crash or a hung kdapltest in dmesg on both nodes"
    script = ("for delay in .002 .004 .008 .016 .032 .064 .125 .25 .5 1; do "
              'timeout --foreground -s INT $delay "$@" >/dev/null 2>&1 || :; done; exec "$@"')
