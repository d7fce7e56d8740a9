# SPDX-License-Identifier: GPL-2.0-only
"""What the controller spends on a full run of many nodes, with results that are made up.

Prints JSON. Making up the results is not timed. Usage: thousand.py NODES FOLDER
"""

import json
import resource
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from simulation import VERBS, Simulation, make_node, named, schedule, verdict

from fabric.plugin_utils import reports, terminal
from fabric.plugin_utils.journal import Journal

SLOW, DEAD, LOSSY = "node0017", "node0042", ("node0005", "node0090")
seconds = {}


@contextmanager
def timed(step):
    began = time.monotonic()
    yield
    seconds[step] = seconds.get(step, 0) + time.monotonic() - began


def speed(sender, receiver, check):
    return 0.3 if sender == SLOW or (sender in LOSSY and receiver in LOSSY) else 1


def main(count, folder):
    hosts = [f"node{number:04}" for number in range(1, count + 1)]
    modules = dict.fromkeys(["rdma_rxe", "rds", "ib_dat_provider"], "1.0.0-weft")
    journal = Journal(folder / "journal")
    with timed("schedule"):
        run = Simulation([make_node(host, modules=modules, unreachable=host == DEAD)
                          for host in hosts], speed, [*VERBS, "rds", "dapl"])
        journal.begin(run.plan)
        for index in range(schedule.round_count(hosts)):
            list(schedule.pairs(hosts, index))
    for pairs in run.rounds():
        with timed("record"):
            journal.add(pairs)

    with timed("blame"):
        while rounds := verdict.Verdict(journal.plan(), run.cluster, journal.pairs()).repeats():
            journal.add(run.repeat(rounds))
    with timed("reports"):
        result = verdict.Verdict(journal.plan(), run.cluster, journal.pairs())
        (folder / "report.txt").write_text(terminal.render(result))
        reports.write(result, folder)
    assert named(result) == {("node", SLOW), ("node", DEAD), ("link", *LOSSY)}
    print(json.dumps({"seconds": seconds, "summary": result.summary,
                      "bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024}))


main(int(sys.argv[1]), Path(sys.argv[2]))
