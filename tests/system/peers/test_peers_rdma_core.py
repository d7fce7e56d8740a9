# SPDX-License-Identifier: GPL-2.0-only
"""rdma-core's own suite: whatever passes on inbox passes on Weft."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from lab import specs_of, images, kernels

RUNNER = Path(__file__).parent / "run_rdma_core_suite.py"
TIMEOUT = 3600

# Whose programs each kernel gets. Only trixie's rdma-core is new enough to call flush.
USER_SPACE = {"6.12": "6.12", "7.x": "7.x", kernels.DEBUG: "6.12"}


class Verdict(NamedTuple):
    outcome: str
    details: str


def verdicts(result):
    lines = re.findall(r"^verdict (.*)", result.stdout, re.MULTILINE)
    return {name: Verdict(*verdict) for name, *verdict in map(json.loads, lines)}


def start_suite(node, runner):
    node.write("/proc/sys/vm/nr_hugepages", "32")
    return node.spawn(["python3", runner, "--dev", "rxe0", "--gid", node.gid_index()])


@pytest.mark.full
def test_rdma_core_suite(new_lab, kernel):
    if kernel not in USER_SPACE:
        pytest.skip("the inbox rxe to measure up to is that of Linux 6.12 and later")
    image = images.guest(USER_SPACE[kernel])
    lab = new_lab(specs_of(kernel, ["weft", "inbox"], image=image))
    runner = lab.share(RUNNER)
    jobs = [start_suite(node, runner) for node in lab.nodes]
    weft, inbox = (verdicts(job.wait(TIMEOUT)) for job in jobs)

    for stack, found in ("Weft", weft), ("inbox", inbox):
        print(stack, dict(Counter(verdict.outcome for verdict in found.values())))
    assert weft.keys() == inbox.keys()
    for name in weft:
        if weft[name].outcome != inbox[name].outcome or weft[name].outcome == "failed":
            print(f"{name}: {weft[name].outcome} on Weft, {inbox[name].outcome} on inbox")

    # Nor may Weft offer something that inbox lacks, and then get it wrong.
    worse = [f"{name} {inbox[name].outcome} on inbox, but {verdict.outcome} on Weft:\n"
             f"{verdict.details}" for name, verdict in weft.items()
             if (inbox[name].outcome, verdict.outcome) in
             {("passed", "failed"), ("passed", "skipped"), ("skipped", "failed")}]
    if worse:
        pytest.fail("\n".join(worse), pytrace=False)

    rdma_cm = {name: weft[name] for name in weft if name.startswith("test_rdmacm.")}
    assert len(rdma_cm) >= 10
    assert not {name: verdict for name, verdict in rdma_cm.items() if verdict.outcome != "passed"}
