# SPDX-License-Identifier: GPL-2.0-only
"""A fabric as its tests see it, and the output of the stock tools."""

import re
from dataclasses import dataclass

from bench.programs import perftest, serve
from lab import Job, Lab, infiniband
from lab.infiniband import DEVICE, PATIENCE

SWITCH_GUID = 0x0257454654000000

# The tools give up after a second, which an emulated guest on a busy host can take.
SLOWLY = "--timeout 20000"


@dataclass
class Fabric:
    lab: Lab
    switch: infiniband.Switch
    opensm: Job | None = None

    @property
    def nodes(self):
        return self.lab.nodes

    def start_opensm(self, options=""):
        self.nodes[0].run("rm -rf /var/cache/opensm")
        self.lab.each(lambda node: infiniband.wait_for_state(node, "[^N]"))
        self.opensm = infiniband.start_opensm(self.nodes[0], options)
        self.wait_until_active()

    def wait_until_active(self):
        self.lab.each(lambda node: infiniband.wait_for_state(node, "ACTIVE"))
        self.nodes[0].wait_for("grep -q 'SUBNET UP' /tmp/opensm.log", PATIENCE)

    def port_of(self, node):
        """The switch's."""
        cable = self.switch.control("ports", node.name)
        return int(re.search(r'(\d+) "[^"]*"( at .*)?$', cable)[1])


def tool(node, command, **options):
    name, _, arguments = command.partition(" ")
    return node.run(f"{name} {SLOWLY} {arguments}", PATIENCE, **options).stdout


def fields(text):
    """Of lines such as "LinkState:......Active"."""
    return dict(re.findall(r"^\s*(\w[\w ]*?):?\.{2,}(.*?)\s*$", text, re.M))


def counters(node, arguments=""):
    found = fields(tool(node, f"perfquery {arguments}"))
    return {name: int(value, 0) for name, value in found.items()}


def pingpong(server, client, program="ibv_rc_pingpong", options="-n 20"):
    """By LID, and with its data checked."""
    command = f"{program} -d {DEVICE} -c {options}"
    for result in serve(server, command, client, f"{command} {server.addr}"):
        assert "iters in" in result.stdout and "invalid data" not in result.stdout
        assert f"LID {infiniband.lid(server):#06x}" in result.stdout


def write(server, client, options):
    return perftest(server, client, f"ib_write_bw {options}", device=DEVICE)
