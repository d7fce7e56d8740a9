# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's log, by the sequence numbers of its records. Reading takes nothing out of it."""

import os
import re
from typing import Iterable, Iterator, List, Tuple

_ERROR, _WARNING = 3, 4
_RECORD_BYTES = 8192
_MAX_LINES = 200

# At the level of a warning, a healthy kernel says much else, such as that a timer was late.
_SPLAT = re.compile(r"WARNING:|\bBUG\b|Call Trace:|\bstall")


def records() -> Iterator[str]:
    log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
    try:
        while True:
            try:
                yield os.read(log, _RECORD_BYTES).decode(errors="replace")
            except BrokenPipeError:
                pass  # The oldest were overwritten as we read.
            except BlockingIOError:
                return
    finally:
        os.close(log)


def complaints(log: Iterable[str], after: int) -> Tuple[int, List[str]]:
    """The number of the last record, and the kernel's own errors and splats after a given one."""
    last, lines = after, []
    for record in log:
        head, _, text = record.partition("\n")[0].partition(";")
        # A program's priority includes its facility, which puts it above 7.
        priority, last = map(int, head.split(",")[:2])
        if last > after and (priority <= _ERROR or priority == _WARNING and _SPLAT.search(text)):
            lines.append(text)
    return last, lines[:_MAX_LINES]
