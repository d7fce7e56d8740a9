# SPDX-License-Identifier: GPL-2.0-only
"""The node-side code, with real processes: deadlines, listening, and cleaning up."""

import ast
import os
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fabric.module_utils import process, supervisor

SERVER = """
import os, socket, sys, time
print(os.getpid(), flush=True)
time.sleep(float(sys.argv[2]))
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
time.sleep(600)
"""


def command(*argv, **changes):
    return {"check": "test", "argv": list(argv), "timeout": 60, "transport": "tcp", "port": 0,
            "heartbeat": False, "harmless": "", **changes}


def server(port, delay=0, **changes):
    return command(sys.executable, "-c", SERVER, str(port), str(delay), port=port, **changes)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        number = free.getsockname()[1]
    yield number
    supervisor.stop(number)


def test_arguments_stay_single_and_the_first_failure_ends_the_turn():
    runs = process.run_in_turn([command("printf", "[%s]", "a b; $(id)"), command("false"),
                                command("true")])
    assert [(run["rc"], run["output"]) for run in runs] == [(0, ["[a b; $(id)]"]), (1, [])]


def test_a_harmless_failure_does_not_end_the_turn():
    runs = process.run_in_turn([command("sh", "-c", f"echo {word}; exit 255", harmless="benign")
                                for word in ("benign", "other", "benign")])
    assert [run["rc"] for run in runs] == [0, 255]


def test_a_late_program_is_killed_with_its_children(tmp_path):
    late = process.Process(command("sh", "-c", 'sleep 600 & echo $!; touch "$0"; wait',
                                   str(tmp_path / "started")))
    wait_until((tmp_path / "started").exists)
    run = late.finish(0.1)
    assert run["rc"] is None and not run["stuck"]
    wait_until(lambda: is_gone(run["output"][0]))


def test_output_is_capped():
    (run,) = process.run_in_turn([command("seq", "-f", "%0300.0f", "10000")])
    assert len(run["output"]) == 100 and {len(line) for line in run["output"]} == {200}


def in_child(collection, code):
    """Run code in an interpreter that a test may stop or kill."""
    return subprocess.Popen(
        [sys.executable, "-Buc", "import sys\nfrom module_utils.process import *\n" + code],
        cwd=collection / "plugins", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_a_program_dies_with_its_module(collection):
    with in_child(collection, f"print(Process({command('sleep', '600')}).pid); input()") as module:
        pid = module.stdout.readline()
        assert not is_gone(pid)
        module.kill()
    wait_until(lambda: is_gone(pid))


def test_the_heartbeat_sees_a_pause(collection):
    with in_child(collection, "beat = Heartbeat(); print(); input(); print(beat.stop())") as module:
        module.stdout.readline()
        os.kill(module.pid, signal.SIGSTOP)
        time.sleep(1.5)
        os.kill(module.pid, signal.SIGCONT)
        assert float(module.communicate("\n")[0]) > 1


def test_start_waits_for_a_slow_server_and_stop_ends_it(port):
    assert supervisor.start(port, [server(port, delay=0.5)], 600)["listening"]
    assert is_open(port)
    (run,) = supervisor.stop(port)
    assert is_gone(run["output"][0])
    assert supervisor.stop(port) == []


def test_a_forgotten_server_ends_at_its_deadline(port):
    assert supervisor.start(port, [server(port)], 1)["listening"]
    wait_until(lambda: not is_open(port))


def test_stopping_servers_whose_supervisor_is_just_leaving(port):
    with socket.socket(socket.AF_UNIX) as control, ThreadPoolExecutor() as pool:
        control.bind(supervisor._address(port))
        control.listen()
        stopping = pool.submit(supervisor.stop, port)
        assert select.select([control], [], [], 60)[0]
        control.close()
        assert stopping.result() == []


def test_a_new_run_replaces_an_interrupted_one(port):
    assert supervisor.start(port, [server(port)], 600)["listening"]
    assert supervisor.start(port, [server(port)], 600)["listening"]


def test_another_listener_is_not_taken_for_the_server(port):
    with socket.create_server(("127.0.0.1", port)):
        result = supervisor.start(port, [server(port, delay=0.3)], 600)
    assert not result["listening"]
    assert "Address already in use" in result["runs"][0]["output"][-1]


def test_a_server_that_never_listens_is_killed(port):
    result = supervisor.start(port, [server(port, delay=600, timeout=0.3)], 600)
    assert not result["listening"] and result["runs"][0]["rc"] is None


def test_node_side_syntax_is_python_3_6(collection):
    sources = list(collection.glob("plugins/module*/*.py"))
    assert sources
    for source in sources:
        ast.parse(source.read_text(), source.name, feature_version=(3, 6))
