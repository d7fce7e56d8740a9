# SPDX-License-Identifier: GPL-2.0-only
"""Commands and stacks on the lab's nodes."""

import hashlib
import signal
import time
from pathlib import Path

import pytest

from lab import CommandError, KernelError, LabError, LabTimeout, kernels


@pytest.fixture
def lab(cluster):
    return cluster("inbox", "inbox")


@pytest.fixture
def node(lab):
    return lab.nodes[0]


def test_boots_the_kernel_asked_for(pair, kernel):
    release = pair.nodes[0].run("uname -r").stdout
    if kernels.is_tree(kernel):
        assert release == Path(kernel, "include/config/kernel.release").read_text()
    else:
        series = {"7.x": "7", kernels.DEBUG: kernels.DEFAULT}.get(kernel, kernel)
        assert release.startswith(f"{series}.")


def test_clock_keeps_the_hosts_time(node):
    def reading():
        before = time.monotonic()
        uptime = float(node.read("/proc/uptime").split()[0])
        return before, uptime, time.monotonic()

    first = reading()
    time.sleep(1)
    second = reading()
    slack = 0.05
    assert second[0] - first[2] - slack < second[1] - first[1] < second[2] - first[0] + slack


@pytest.fixture(params=["guest", "host"])
def machine(request, lab):
    return lab.nodes[0] if request.param == "guest" else lab


def test_status_and_streams(machine):
    result = machine.run("echo out; echo err >&2; exit 3", check=False)
    assert (result.returncode, result.stdout, result.stderr) == (3, "out\n", "err\n")
    with pytest.raises(CommandError, match="exited with 3:\nwhy"):
        machine.run("echo why; exit 3")


def test_arguments_stay_text(machine):
    text = "a b; $(false) 'c' \"d\" *"
    assert machine.run(["printf", "%s", text]).stdout == text


def test_long_output_is_whole(machine):
    assert machine.run("seq 100000").stdout.split() == [str(n) for n in range(1, 100001)]


def test_signal_reaches_a_job(machine):
    job = machine.spawn("trap 'echo bye; exit' TERM; echo ready; while :; do sleep 0.1; done")
    job.wait_for_output("ready")
    job.signal(signal.SIGTERM)
    assert job.wait(check=False).stdout == "ready\nbye\n"


def test_timeout_ends_the_command(machine):
    with pytest.raises(LabTimeout):
        machine.run("sleep 4242", timeout=0.5)
    machine.run("while pgrep -xf 'sleep 4242'; do sleep 0.1; done")


def test_shared_folder_works_both_ways(lab, node, tmp_path):
    data = bytes(range(256)) * 1000
    (tmp_path / "in").write_bytes(data)
    node.run(f"sha256sum <{lab.share(tmp_path / 'in')} >/lab/out")
    assert (lab.shared / "out").read_text().startswith(hashlib.sha256(data).hexdigest())


def test_ssh(lab):
    assert lab.run(["ssh", "-F", lab.ssh_config(), "node2", "uname -n"]).stdout == "node2\n"


def test_stacks_swap(node):
    for stack in "weft", "inbox":
        node.use_stack(stack)
        node.run("rdma link delete rxe0 && rmmod rdma_rxe")
        with pytest.raises(LabError, match="but has none"):
            node.assert_stack()
        node.run("modprobe rdma_rxe")
        version = node.run("cat /sys/module/rdma_rxe/version", check=False).stdout
        assert ("weft" in version) == (stack == "weft")


@pytest.mark.parametrize("line", [
    "WARNING: CPU: 0 PID: 1 at kernel/rxe/qp.c:10 rxe_qp_free+0x1/0x10",
    "BUG kmalloc-64 (Not tainted): Poison overwritten",
    "watchdog: BUG: soft lockup - CPU#0 stuck for 22s!",
    "rcu: INFO: rcu_preempt self-detected stall on CPU",
    "INFO: task rping:812 blocked for more than 60 seconds.",
    "unregister_netdevice: waiting for eth0 to become free. Usage count = 2",
])
def test_complaint_is_raised_once(lab, node, line):
    node.write("/dev/kmsg", f"<4>{line}\n")
    with pytest.raises(KernelError) as caught:
        lab.check()
    assert line in str(caught.value)
    lab.check()
