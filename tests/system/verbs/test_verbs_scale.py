# SPDX-License-Identifier: GPL-2.0-only
"""Many QPs: see programs/scale.c. What they cost in time is for "./build.sh bench scale"."""

import pytest

from bench.scale import many_qps
from verbs_support import SCALE, Stage

ROUNDS = 10_000


def test_ten_thousand_qps(pair):
    cost = many_qps(pair.nodes[0], SCALE.install(pair))
    assert cost["memory_10000"] == pytest.approx(cost["memory_1000"], rel=0.15)


@pytest.mark.full
def test_ten_thousand_rounds_leave_memory_flat(pair):
    node = pair.nodes[0]
    stage = Stage(pair, "many_rounds", program=SCALE)
    before = node.kernel_bytes()
    stage.advance()
    after = node.kernel_bytes()
    stage.finish()
    # A round has two QPs, so one leaked object of 16 bytes in each would show.
    assert after - before < 32 * ROUNDS
