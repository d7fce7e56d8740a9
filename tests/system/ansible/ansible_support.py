# SPDX-License-Identifier: GPL-2.0-only
"""Running the installed playbooks on a lab, and reading what they say."""

import contextlib
import json
import re
import subprocess
import tempfile
from pathlib import Path

from lab import host

PATIENCE = 3600


class Report:
    def __init__(self, result, folder=None):
        self.text = result.output
        print(self.text)
        self.status = result.returncode
        self.findings = re.findall(r"^FAIL (.*)", self.text, re.M)
        self.failed_hosts = self.hosts_with("failed")
        self.folder = folder

    def hosts_with(self, count):
        """Those for which that count of the recap is above 0."""
        return set(re.findall(rf"^(\S+) +: ok=.* {count}=[1-9]", self.text, re.M))

    def row(self, *start):
        (rest,) = re.findall("^" + " +".join(start) + " +(.*)", self.text, re.M)
        return rest.split()

    @property
    def json(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def named(self):
        """The kind of each finding, and its hosts."""
        return {(each["kind"], *sorted(each["hosts"])) for each in self.json["findings"]}


class Playbooks:
    """The collection, installed in a folder outside the checkout."""

    def __init__(self, folder, source=host.TREE / "ansible", prefix=()):
        self._folder = folder
        self._prefix = ["env", "LC_ALL=C.UTF-8", f"ANSIBLE_COLLECTIONS_PATH={folder}",
                        "ANSIBLE_DISPLAY_SKIPPED_HOSTS=false", *prefix]
        if source:
            subprocess.run([*self._prefix, "ansible-galaxy", "collection", "install", source],
                           stdin=subprocess.DEVNULL, capture_output=True, check=True)

    def command(self, lab, name, *arguments, reports=None):
        # Few round trips, because one takes tens of milliseconds on a busy host.
        variables = {"accept_latency_iterations": 100,
                     "accept_report_dir": str(reports or self._folder / "report")}
        return [*self._prefix, "ansible-playbook", f"weft.fabric.{name}",
                "-i", str(lab.inventory()), "-e", json.dumps(variables), *map(str, arguments)]

    def run(self, lab, name, *arguments):
        reports = Path(tempfile.mkdtemp(prefix="report.", dir=self._folder))
        return Report(lab.run(self.command(lab, name, *arguments, reports=reports),
                              timeout=PATIENCE, check=False), reports)


@contextlib.contextmanager
def roce_dropped(node, source, spare_small=False, one_in=1):
    """Drop the RoCE packets that a node gets from one other. TCP and ping still work."""
    action = "drop" if one_in == 1 else f"pass random netrand drop {one_in}"
    node.run("tc qdisc add dev eth0 ingress")
    try:
        if spare_small:  # Those whose IP length is under 1,024.
            node.run("tc filter add dev eth0 ingress prio 1 protocol ip u32 "
                     "match u16 0 0xfc00 at 2 action pass")
        node.run(f"tc filter add dev eth0 ingress protocol ip u32 match ip src {source.addr} "
                 f"match ip protocol 17 0xff match ip dport 4791 0xffff action {action}")
        yield
    finally:
        node.run("tc qdisc del dev eth0 ingress")


def assert_nothing_is_left(*nodes):
    for node in nodes:
        assert not {"rping", "ib_write_bw", "ib_read_bw", "ib_send_lat", "rds-ping", "rds-stress",
                    "kdapltest", "ibping"} & set(node.run("ps -e -o comm=").stdout.split())
        assert "weft.fabric" not in node.read("/proc/net/unix") + node.read("/proc/mounts")
