# SPDX-License-Identifier: GPL-2.0-only
"""What the acceptance playbook's controller spends on all the pairs of 1,000 simulated nodes."""

import json
import sys
import tempfile
from dataclasses import dataclass
from statistics import median

from lab import host

from .report import Check, Report

NODES = 1000
MAX_SECONDS = 60
MAX_MIB = 1024


@dataclass(frozen=True)
class Row:
    name: str


ROWS = [Row("controller")]


def run(rows: list[Row], kernel: str, rounds: int, seconds: int) -> Report:
    host.install_dependencies("ansible")
    runs = []
    for number in range(1, rounds + 1):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(json.loads(host.run([
                sys.executable, host.TREE / "tests/unit/ansible/thousand.py", str(NODES), folder])))
        print(f"round {number} of {rounds}: " + ", ".join(
            f"{step} {time:.1f} s" for step, time in runs[-1]["seconds"].items()), file=sys.stderr)
    time = median(sum(each["seconds"].values()) for each in runs)
    memory = max(each["bytes"] for each in runs) >> 20
    return Report(f"accept: {runs[0]['summary']}, {rounds} rounds", [], checks=[
        Check("time", f"{time:.1f} s", f"under {MAX_SECONDS} s", missed=time >= MAX_SECONDS),
        Check("memory", f"{memory} MiB", f"under {MAX_MIB} MiB", missed=memory >= MAX_MIB)])
