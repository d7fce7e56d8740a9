# SPDX-License-Identifier: GPL-2.0-only
"""ib_umad: see umad_cases.py. The same cases run on inbox's."""

import re
from pathlib import Path

import pytest

from lab import infiniband

HERE = Path(__file__).parent


def run_cases(fabric, stack, prefix):
    fabric = fabric(opensm=None)
    manager, node = fabric.nodes
    manager.write("/tmp/partitions", "Default=0x7fff: ALL=full; Test=0x0005: ALL=full;\n")
    fabric.start_opensm("-P /tmp/partitions")
    infiniband.use_umad(node, stack)
    fabric.lab.share(HERE / "user_mad.py")
    passed = node.run(["python3", "-B", fabric.lab.share(HERE / "umad_cases.py"), prefix], 900)
    assert passed.stdout.split() == re.findall(rf"^def ({prefix}\w+)",
                                               (HERE / "umad_cases.py").read_text(), re.M)


@pytest.mark.parametrize("stack", ["weft", pytest.param("inbox", marks=pytest.mark.full)])
def test_cases(fabric, stack):
    run_cases(fabric, stack, "case_")


@pytest.mark.full
def test_limits(fabric):
    run_cases(fabric, "weft", "limit_")
