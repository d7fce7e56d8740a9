# SPDX-License-Identifier: GPL-2.0-only
"""How labs end: by a failed test, by a signal, and by command."""

import os
import re
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from lab.host import TREE

BUILD = TREE / "build.sh"
NAME = f"--name=test{os.getpid()}"

FAILING_TESTS = """
def test_warning(cluster):
    # Makes the kernel print a real call trace.
    cluster("inbox").nodes[0].run("echo l >/proc/sysrq-trigger")

def test_panic(cluster):
    cluster("inbox").nodes[0].run("echo c >/proc/sysrq-trigger")

def test_hung_task(cluster):
    cluster("inbox").nodes[0].run('''
        echo 1 >/proc/sys/kernel/hung_task_timeout_secs
        fsfreeze -f /; touch /file''')

def test_next_gets_a_healthy_guest(cluster):
    assert "Call Trace" not in cluster("inbox").nodes[0].console
"""


@pytest.mark.full
def test_a_kernel_complaint_fails_the_test(pytester):
    pytester.makepyfile(FAILING_TESTS)
    result = pytester.runpytest_subprocess("-p", "lab.fixtures", "--kernel", "6.12")
    result.assert_outcomes(failed=3, passed=1)
    result.stdout.fnmatch_lines(["*node1's kernel complained*"])
    result.stdout.fnmatch_lines(["*touch /file` was cut short: the guest died"])
    consoles = re.findall(r"^/.*/node1\.log$", result.stdout.str(), re.MULTILINE)
    assert len(consoles) == 3
    for console in map(Path, consoles):
        assert "Call Trace" in console.read_text()
        shutil.rmtree(console.parent)


def descendants(pid):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        yield int(child)
        yield from descendants(child)


def command_line(pid):
    return Path(f"/proc/{pid}/cmdline").read_text()


def wait_for_guest(owner):
    """The lab's folder, once QEMU runs."""
    while owner.poll() is None:
        for text in map(command_line, descendants(owner.pid)):
            if text.startswith("qemu-system"):
                return Path(re.search(r"path=([^\0]*)/node1\.log", text)[1])
        time.sleep(0.05)
    pytest.fail("the lab ended before its guest started")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL],
                         ids=lambda number: number.name)
@pytest.mark.full
def test_a_signal_leaves_nothing_running(number):
    # A shell starts its background jobs with SIGINT ignored.
    command = ["env", "--default-signal", BUILD, "lab", "up", NAME, "--node", "6.12:inbox"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as owner:
        try:
            assert any("booting" in line for line in owner.stderr)
            folder = wait_for_guest(owner)
            processes = {command_line(pid): os.pidfd_open(pid) for pid in descendants(owner.pid)}
        finally:
            owner.send_signal(number)
        last_words = owner.stderr.read()

    for name, pidfd in processes.items():
        assert select.select([pidfd], [], [], 60)[0], f"{name} still runs"
        os.close(pidfd)
    # After SIGKILL, the next lab removes the folder.
    if number != signal.SIGKILL:
        assert last_words.endswith("weft: interrupted\n")
        assert not folder.exists()
    assert "is not up" in build("lab", "down", NAME).stderr


def build(*arguments):
    return subprocess.run([BUILD, *arguments], capture_output=True, text=True)


@pytest.mark.full
def test_up_ssh_down():
    up = build("lab", "up", NAME, "--node", "6.12:inbox", "--no-debug")
    assert up.returncode == 0, up.stderr
    try:
        assert "already up" in build("lab", "up", NAME).stderr
        assert "rxe0/1 state ACTIVE" in build("lab", "ssh", NAME, "node1", "rdma", "link").stdout
        assert "choose node1 or host" in build("lab", "ssh", NAME, "node2").stderr
    finally:
        down = build("lab", "down", NAME)
    assert down.returncode == 0, down.stderr
    assert not Path(re.search(r"Shared as /lab: +(.*)", up.stdout)[1]).exists()
    assert "is not up" in build("lab", "ssh", NAME, "node1").stderr


@pytest.mark.parametrize("arguments, message", [
    ("lab up --node 4.4", "no kernel '4.4'; choose one of 5.10"),
    ("lab up --node 6.12:mlx", "no stack 'mlx'"),
    ("lab up --nodes 0", "1 to 253 nodes, not 0"),
    ("lab down --name ../x", "cannot name a lab"),
    ("test nonesuch", "no suite 'nonesuch'; choose from: lint unit"),
    ("modules --out x --kernel-dir /nonesuch", "/nonesuch is not a kernel tree"),
    ("modules --out", "--out needs a folder"),
    ("frobnicate", "no command 'frobnicate'"),
])
def test_bad_commands_are_explained(arguments, message):
    done = build(*arguments.split())
    assert done.returncode != 0 and message in done.stderr


@pytest.mark.parametrize("command", ["demo", "lab up", "test lab", "bench"])
def test_without_root(command):
    # In a user namespace with no mapping we are nobody, and can still read the tree.
    done = subprocess.run(["unshare", "--user", BUILD, *command.split()], capture_output=True,
                          text=True)
    assert done.returncode == 1
    assert re.fullmatch(r"weft: the lab needs root, to make .* sudo\n", done.stderr)
