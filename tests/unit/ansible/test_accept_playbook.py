# SPDX-License-Identifier: GPL-2.0-only
"""The installed playbook, on local nodes with stand-ins for sysfs and perftest.

These cover the role's own logic on more nodes than the lab boots quickly.
"""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

STAND_INS = Path(__file__).parent / "stand_ins"


@pytest.fixture(scope="module")
def home(collection, tmp_path_factory):
    path = tmp_path_factory.mktemp("fabric")
    subprocess.run(["ansible-galaxy", "collection", "install", "-p", path, collection],
                   env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(path)},
                   stdin=subprocess.DEVNULL, capture_output=True, check=True)
    shutil.copy(STAND_INS / "node_info.py",
                path / "ansible_collections/weft/fabric/plugins/modules")
    (path / "ib_send_lat").symlink_to(STAND_INS / "perftest")
    (path / "python").write_text(
        f'#!/bin/sh\nexport PATH="{path}:$PATH" FABRIC_ADDRESS=$1 FABRIC_FAULT=$2\n'
        'shift 2\nexec /usr/bin/python3 "$@"\n')
    return path


def free_port():
    """A listen port whose latency port, two above it, is free."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1] - 2


@pytest.fixture
def accept(home, tmp_path):
    def run(nodes, *arguments, playbook="weft.fabric.accept"):
        """nodes maps each name to its variables, and perhaps a "fault"."""
        hosts = {}
        for number, (name, variables) in enumerate(nodes.items(), 1):
            python = tmp_path / name
            python.write_text(f'#!/bin/sh\nexec sh {home}/python 127.0.0.{number} '
                              f'"{variables.get("fault", "")}" "$@"\n')
            python.chmod(0o755)
            hosts[name] = {"ansible_connection": "local", "ansible_python_interpreter": str(python),
                           "accept_listen_port": free_port(), **variables}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        return subprocess.run(
            ["ansible-playbook", playbook, "-i", tmp_path / "hosts.json",
             "-e", f"accept_report_dir={tmp_path}/report", *arguments],
            env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(home)}, text=True, timeout=600,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return run


def failed_hosts(result):
    return set(re.findall(r"^(\S+) +: ok=.* failed=[1-9]", result.stdout, re.M))


def findings(result):
    return re.findall(r"^FAIL (.*?):", result.stdout, re.M)


def test_three_healthy_nodes(accept, tmp_path):
    result = accept({"a": {}, "b": {}, "c": {}}, "--tags", "latency")
    assert result.returncode == 0, result.stdout
    assert re.findall(r"^(\w) +(\w) +12.50 +PASS$", result.stdout, re.M) == [
        ("a", "b"), ("b", "c"), ("c", "a")]
    assert "PASSED: 3 of 3 nodes and 3 of 3 pairs passed" in result.stdout
    assert f"The report is {tmp_path}/report/report.html" in result.stdout
    assert json.loads((tmp_path / "report/report.json").read_text())["passed"]


def test_unparsable_output_fails_and_stays_text(accept):
    result = accept({"a": {"fault": "garble"}, "b": {}}, "--tags", "latency")
    assert findings(result) == ["pair a -> b, latency"], result.stdout
    assert "\n    {{ 6 * 7 }} {% broken\n" in result.stdout
    assert result.returncode == 2 and failed_hosts(result) == {"a", "b"}


def test_a_node_lost_midway_or_misconfigured_fails_alone(accept):
    result = accept({"a": {"fault": "crash"}, "b": {}, "c": {}, "d": {"accept_stack": "wfet"}},
                    "--tags", "latency")
    assert findings(result) == ["node a", "node d"], result.stdout
    assert re.search(r"^b +c +12.50 +PASS$", result.stdout, re.M)
    assert result.returncode == 2 and failed_hosts(result) == {"a", "d"}


@pytest.mark.full
def test_a_pair_whose_perftest_lost_its_clock_runs_again_but_not_for_ever(accept, tmp_path):
    losses = {"a": 1, "b": 0, "c": 99}
    result = accept({name: {"fault": f"clock:{count}:{tmp_path}/{name}.runs"}
                     for name, count in losses.items()}, "--tags", "latency")
    assert re.findall(r"^(\w) +(\w) +12.50 +PASS$", result.stdout, re.M) == [
        ("a", "b"), ("b", "c")], result.stdout
    assert findings(result) == ["pair c -> a, latency"]
    assert [len((tmp_path / f"{name}.runs").read_text()) for name in losses] == [2, 1, 4]


@pytest.mark.full
def test_an_outlier_fails_only_if_it_stays_one(accept, tmp_path):
    slow = {"a": 1, "b": 0, "c": 99}
    result = accept({name: {"fault": f"slow:{count}:{tmp_path}/{name}.runs"}
                     for name, count in slow.items()},
                    "--tags", "latency", "-e", "accept_max_latency=50")
    assert findings(result) == ["pair c -> a, latency"], result.stdout
    assert "99.00 us, the best of 3 runs, is over 50.00 (accept_max_latency)" in result.stdout
    assert "c$ ib_send_lat -d rxe0" in result.stdout
    assert [len((tmp_path / f"{name}.runs").read_text()) for name in slow] == [2, 1, 3]


@pytest.mark.full
@pytest.mark.parametrize("variable, words", [
    ("baseline", "cannot use the baseline"), ("topology", "cannot use the topology"),
    ("report_dir", "File exists")])
def test_a_bad_file_fails_before_any_test(accept, tmp_path, variable, words):
    (tmp_path / "bad").write_text("nonsense\n")
    result = accept({"a": {}, "b": {}}, "-e", f"accept_{variable}={tmp_path}/bad")
    assert result.returncode == 2 and words in result.stdout, result.stdout
    assert "Round 1" not in result.stdout


def test_check_mode_sends_no_traffic(accept, tmp_path):
    result = accept({"a": {}, "b": {}}, "--check")
    assert "PASSED: 2 of 2 nodes passed; no pair was tested" in result.stdout
    assert result.returncode == 0 and not (tmp_path / "report").exists()


def test_an_inherited_tag_does_not_choose_the_disruptive_check(accept, tmp_path):
    (tmp_path / "site.yml").write_text(json.dumps([{
        "hosts": "all", "gather_facts": False,
        "roles": [{"role": "weft.fabric.accept", "tags": ["mine"]}]}]))
    result = accept({"a": {}}, "--check", "--tags", "mine", playbook=tmp_path / "site.yml")
    assert re.search(r"Choose rxe_bidirectional_stall.*\nskipping", result.stdout), result.stdout


def test_an_empty_inventory_fails(accept):
    result = accept({})
    assert result.returncode == 2 and "The inventory has no nodes" in result.stdout
