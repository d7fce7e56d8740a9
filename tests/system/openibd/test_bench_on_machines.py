# SPDX-License-Identifier: GPL-2.0-only
"""`bench --inventory`, with guests for a user's machines. Each must end as it began."""

import json
import shlex
import signal

import pytest

from bench.machine import FIND_INBOX, RESTORE
from bench.programs import PERFTEST_LISTENING, TIMEOUT, rping
from lab import NodeSpec, host, images

pytestmark = pytest.mark.full

STATE = f"""
cat /sys/module/rdma_rxe/version /sys/module/rdma_rxe/parameters/trains 2>/dev/null
rdma link show | sort
ls {RESTORE} 2>/dev/null
pgrep -l ib_write_bw
true
"""
# Changes if the module is loaded again.
LOADED_AT = "stat -c %i /sys/module/rdma_rxe"

# Weft's with a parameter and a second link, and inbox's.
SETUPS = ["""
    echo RXE_NETDEVS=eth0 >/etc/infiniband/openib.conf
    openibd start
    rdma link add spare type rxe netdev eth1
    echo N >/sys/module/rdma_rxe/parameters/trains
""", f"""
    modprobe -a rdma_ucm udp_tunnel ip6_udp_tunnel
    insmod "$({FIND_INBOX})"
    rdma link add by_hand type rxe netdev eth0
"""]


@pytest.fixture(scope="module")
def lab(module_lab):
    host.install_dependencies("tests/bench", "ansible")
    lab = module_lab([NodeSpec(stack=None, image=images.with_weft())] * 2, debug=False)
    for node, setup in zip(lab.nodes, SETUPS):
        node.run(f"set -e; {setup}")
    return lab


@pytest.fixture(autouse=True)
def ends_as_it_began(lab):
    before = [node.run(STATE).stdout for node in lab.nodes]
    yield
    lab.kill_jobs()
    assert [node.run(STATE).stdout for node in lab.nodes] == before


def bench(lab, out, options):
    return shlex.join([str(host.TREE / "build.sh"), "bench", f"--inventory={lab.inventory()}",
                       f"--out={out}", "--rounds=1", *options.split()])


def assert_refused(lab, command, message):
    before = [node.run(LOADED_AT).stdout for node in lab.nodes]
    result = lab.run(command, TIMEOUT, check=False)
    assert (result.returncode, message in result.stderr) == (2, True), result.output
    assert [node.run(LOADED_AT).stdout for node in lab.nodes] == before
    return result.stderr


def test_it_compares(lab, tmp_path):
    rows = "--row write-offload --row latency --row write-to-inbox"
    result = lab.run(f"echo y | {bench(lab, tmp_path, f'--seconds=2 {rows}')}", 2 * TIMEOUT)
    report = json.loads((tmp_path / "results.json").read_text())["benchmarks"]["rxe"]
    assert "node2 to node1" in result.stdout
    assert [(line["name"], line["target"], *map(len, line["samples"].values()))
            for line in report["comparisons"]] == [(row, None, 1, 1) for row in rows.split()[1::2]]
    rping(*lab.nodes, lab.nodes[0].addr, 3)


def test_it_asks_first(lab, tmp_path):
    said = assert_refused(lab, f"echo | {bench(lab, tmp_path, '')}", "nothing was changed")
    assert "swaps rdma_rxe on node1 (eth0) and node2 (eth0)" in said


def test_it_refuses_a_stack_in_use(lab, tmp_path):
    with lab.nodes[1].spawn("exec ib_write_bw"):
        lab.nodes[1].wait_for(PERFTEST_LISTENING)
        said = assert_refused(lab, bench(lab, tmp_path, "--yes"), "node2: the stack cannot be")
    assert "ib_write_bw" in said


def start_long_run(lab, tmp_path):
    job = lab.spawn(f"exec {bench(lab, tmp_path, '--yes --seconds=1000 --row write-offload')}")
    lab.nodes[1].wait_for("rdma resource show qp | grep -q 'RTS.*ib_write_bw'", TIMEOUT)
    return job


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
def test_it_puts_back_when_interrupted(lab, tmp_path, number):
    job = start_long_run(lab, tmp_path)
    job.signal(number)
    job.wait(TIMEOUT, check=False)


def test_a_killed_run_leaves_the_way_back(lab, tmp_path):
    start_long_run(lab, tmp_path).kill()
    assert_refused(lab, bench(lab, tmp_path, "--yes"), f'run "bash {RESTORE}" there')
    lab.each(lambda node: node.run(f"bash {RESTORE}"))
