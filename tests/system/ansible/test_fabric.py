# SPDX-License-Identifier: GPL-2.0-only
"""A cluster's life: four bare nodes are installed, accepted, harmed in turn, and restarted."""

import json
import shutil
from contextlib import contextmanager

import pytest
from ansible_support import assert_nothing_is_left, roce_dropped
from packaging_support import dkms_modules, packaged, publish

from lab import NodeSpec, images, infiniband, nfs
from lab.topology import Topology

pytestmark = pytest.mark.full

# What a node's network service would do, each time that ib0 is made.
BARE = r"""
rm /etc/apt/sources.list
cat >/usr/local/sbin/ib0-up <<'END'
#!/bin/sh
ip address add 203.0.113.$(ip -4 -br address show eth0 | cut -d. -f4) dev ib0
ip link set ib0 up
END
chmod +x /usr/local/sbin/ib0-up
echo 'ACTION=="add", SUBSYSTEM=="net", KERNEL=="ib0", RUN+="/usr/local/sbin/ib0-up"' \
    >/etc/udev/rules.d/80-ib0.rules
"""
DESCRIPTION = "it's $(reboot) #1"

# Every check but those of the services, which take the longest.
QUICK = ["-e", "accept_profile=quick accept_bandwidth_duration=2"]
OF_ROCE_ALONE = [*QUICK, "-e", "accept_device=rxe0 accept_topology="]
NO_FIGURES = [*QUICK, "--skip-tags", "bandwidth,latency"]


def cabling(*hosts):
    plan = Topology({"leaf1": 8}, [f"{host} rxe_ib0" for host in hosts])
    for port, name in enumerate(plan.hosts, 1):
        plan.connect(("leaf1", port), (name, 1))
    return plan


class Fabric:
    """node1 serves NFS, and node2 has the subnet manager. A fifth machine is only the switch."""

    def __init__(self, lab, playbooks):
        self.lab, self._playbooks = lab, playbooks
        *self.nodes, self.switch = lab.nodes
        self.topology = cabling(*(node.name for node in self.nodes)).write(lab.folder / "topology")
        self._inventory = lab.folder / "weft.json"
        self._inventory.write_text(json.dumps({"all": {
            "vars": {"install_repository_url": "file:///lab/repo/", "install_prebuilt": True,
                     "install_switch_topology": str(self.topology),
                     "install_openib_conf": {
                         "RXE_NETDEVS": ["eth0"], "SOFT_IB_SWITCH": self.switch.addr,
                         "IPOIB_LOAD": True, "RDS_LOAD": True, "DAPL_LOAD": True},
                     "accept_stack": "weft", "accept_topology": str(self.topology)},
            "hosts": {"node2": {"install_opensm": True},
                      "node5": {"install_switch": True, "install_switch_listen": self.switch.addr,
                                "install_openib_conf": {}}}}}))

    def play(self, name, *arguments):
        limit = [] if name == "install" else ["--limit", "!node5"]
        return self._playbooks.run(self.lab, name, "-i", self._inventory, *limit, *arguments)

    def await_subnet(self):
        for node in self.nodes:
            infiniband.wait_for_state(node, "ACTIVE")
        for node in self.nodes:
            node.wait_for(" && ".join(f"ping -c 1 {infiniband.ipoib_address(peer)}"
                                      for peer in self.nodes), 600)

    @contextmanager
    def harmed(self, number, harm, cure):
        self.lab.nodes[number - 1].run(f"set -e\n{harm}", timeout=600)
        try:
            yield
        finally:
            self.lab.nodes[number - 1].run(f"set -e\n{cure}", timeout=600)
            self.await_subnet()


@pytest.fixture(scope="module")
def fabric(module_lab, playbooks):
    image = images.guest().install("bare", ["python3-apt"], BARE)
    repository = publish("fabric", "bookworm", "file:///lab/repo", packaged("deb", "dkms"),
                         packaged("deb", "modules", dkms_modules()))
    lab = module_lab([NodeSpec(stack=None, image=image)] * 5, boot="system", debug=False)
    shutil.copytree(repository, lab.shared / "repo")
    fabric = Fabric(lab, playbooks)

    rehearsal = fabric.play("install", "--check")
    assert rehearsal.status == 0 and len(rehearsal.hosts_with("changed")) == 5
    lab.each(lambda node: node.run("! ls -d /etc/apt/*/weft* && [ ! -e /etc/infiniband ]"))
    assert fabric.play("install").status == 0
    assert [node.loaded_stack() for node in fabric.nodes] == ["weft"] * 4
    assert int(fabric.switch.read("/proc/sys/net/core/rmem_max")) == 8 << 20
    fabric.await_subnet()
    nfs.export(lab.nodes[0])
    nfs.start(lab.nodes[0])
    return fabric


def test_a_second_install_changes_nothing(fabric):
    for arguments in [], ["--check"]:
        report = fabric.play("install", *arguments)
        assert (report.status, report.hosts_with("changed")) == (0, set())


def test_accept_passes_in_full_on_both_rails(fabric):
    report = fabric.play("accept")
    assert (report.status, report.findings, report.json["skips"]) == (0, [], [])
    assert report.json["summary"] == "4 of 4 nodes and 12 of 12 pairs passed"
    roce, ib = report.json["rails"]
    assert {"rds_large_message", "dapl", "nfs"} < set(roce["columns"]) < set(ib["columns"])
    assert_nothing_is_left(*fabric.nodes)


def test_a_slow_node(fabric):
    with fabric.harmed(3, "tc qdisc add dev eth0 root tbf rate 4mbit burst 32k latency 1s",
                       "tc qdisc del dev eth0 root"):
        assert fabric.play("accept", *OF_ROCE_ALONE).named == {("node", "node3")}


def test_a_lossy_pair(fabric):
    _, _, third, fourth = fabric.nodes
    with roce_dropped(third, fourth, one_in=3):
        assert fabric.play("accept", *OF_ROCE_ALONE).named == {("link", "node3", "node4")}


def test_an_mtu_mismatch(fabric):
    with fabric.harmed(4, "ip link set eth0 mtu 9000", "ip link set eth0 mtu 1500"):
        report = fabric.play("accept", *OF_ROCE_ALONE, "-e", "accept_timeout=30")
    assert report.named == {("node", "node4")} and "MTU on RoCE is 9000" in report.findings[0]


def test_a_port_down(fabric):
    with fabric.harmed(5, "weft-switchctl pull leaf1 3", "weft-switchctl plug leaf1 3"):
        infiniband.wait_for_state(fabric.nodes[2], "DOWN")
        report = fabric.play("accept", *NO_FIGURES, "-e", "accept_topology=")
    assert report.findings == ["node node3: port rxe_ib0/1 is DOWN"]


def test_a_stale_module(fabric):
    """What is installed is no longer what is loaded, as after an upgrade."""
    with fabric.harmed(4, r"""file=$(modinfo -n rdma_rxe); cp $file /tmp/module
            old=$(modinfo -F srcversion rdma_rxe)
            xz -dcf /tmp/module | sed "s/$old/${old//?/0}/" >/tmp/new
            [[ $file == *.xz ]] && xz -0c /tmp/new >$file || cp /tmp/new $file""",
                       "cp /tmp/module $(modinfo -n rdma_rxe)"):
        report = fabric.play("accept", *NO_FIGURES)
    assert report.named == {("node", "node4")} and "[stale-module]" in report.text


def test_a_stopped_opensm(fabric):
    with fabric.harmed(2, "systemctl stop weft-opensm", "systemctl start weft-opensm"):
        report = fabric.play("accept", *NO_FIGURES)
    assert report.named == {("node", "node2")} and "subnet manager" in report.findings[0]


def test_a_miscabled_port(fabric):
    """The switch comes back with node4's cable in another port."""
    topology = "/etc/infiniband/fabric.topology"
    with fabric.harmed(5, rf"cp {topology} /tmp; sed -i 's/\[4\]/[7]/' {topology}; "
                          "systemctl restart weft-switchd",
                       f"cp /tmp/fabric.topology {topology}; systemctl restart weft-switchd"):
        fabric.await_subnet()
        report = fabric.play("accept", *NO_FIGURES)
    assert report.named == {("link", "node4")}
    assert report.findings[0].endswith("node4 rxe_ib0[1] is cabled to leaf1[7]")


def test_an_unreachable_node(fabric):
    with fabric.harmed(3, "ip link set eth1 down", "ip link set eth1 up"):
        report = fabric.play("accept", *NO_FIGURES, "-e", "ansible_ssh_timeout=20")
    assert report.named == {("node", "node3")}
    assert report.json["summary"] == "3 of 4 nodes and 6 of 12 pairs passed"


def test_errors_on_a_cable(fabric):
    errors = fabric.switch.spawn("while weft-switchctl errors leaf1 4 1; do sleep 2; done")
    with errors:
        report = fabric.play("accept", "--tags", "counters")
    assert any(each.startswith("cable at leaf1[4]: SymbolErrorCounter rose by ")
               for each in report.findings)
    assert {host for each in report.named for host in each[1:]} <= {"node4"}


def test_ten_runs_raise_no_false_alarm(fabric):
    for _ in range(10):
        report = fabric.play("accept", *QUICK)
        assert (report.status, report.findings) == (0, [])


def test_the_founding_failures(fabric):
    report = fabric.play("accept", "--tags", "disruptive", "-e",
                         "accept_rounds=1 accept_stall_iterations=5 accept_nfs_passes=3")
    assert (report.status, report.findings) == (0, [])
    passed = {name for rail in report.json["rails"] for pair in rail["pairs"]
              for name, value in zip(rail["columns"], pair) if value is True}
    assert passed > {"rds_large_message_restart", "svcrdma_registration_error", "mad_response_loop",
                     "rxe_bidirectional_stall", "dapl_interrupted_connect"}
    fabric.await_subnet()
    assert_nothing_is_left(*fabric.nodes)


def identities(fabric):
    """Each is new when its node's stack has restarted."""
    return [node.run("rdma dev show rxe0").stdout.split(":")[0] + node.run(
        "stat -c %i /sys/module/rdma_rxe").stdout for node in fabric.nodes]


@contextmanager
def traffic(server, client):
    with server.spawn(f"exec rping -s -a {server.addr}"):
        server.wait_for("rdma resource show cm_id | grep -q 'LISTEN.*rping'")
        with client.spawn(f"exec nice -n 19 rping -c -V -a {server.addr}") as job:
            client.wait_for("rdma resource show qp | grep -q 'RTS.*rping'")
            yield
            assert job.running and not job.output


def test_restart_keeps_the_other_nodes_traffic_and_stops_at_a_failure(fabric):
    before = identities(fabric)
    with traffic(*fabric.nodes[2:]):
        report = fabric.play("restart")
    assert report.failed_hosts == {"node3"} and "is in use by rping" in report.text
    assert "[node4]" not in report.text.partition("PLAY [Restart a batch]")[2].replace(
        "-> node4", "")
    assert [old != new for old, new in zip(before, identities(fabric))] == [
        True, True, False, False]


def test_a_rolling_upgrade_applies_a_setting_as_it_was_written(fabric):
    fabric.lab.each(lambda node: node.run("systemctl mask --now rdma-ndd"))
    assert fabric.play("install", "--limit", "node4", "-e", json.dumps(
        {"install_openib_conf": {"NODE_DESC": DESCRIPTION}})).status == 0
    report = fabric.play("restart", "--limit", "node3,node4",
                         "-e", "restart_upgrade=true restart_batch=2")
    assert report.status == 0 and "Install with apt" in report.text
    assert fabric.nodes[3].read("/sys/class/infiniband/rxe0/node_desc") == DESCRIPTION + "\n"


def test_restart_stops_at_a_node_that_others_cannot_reach(fabric):
    with roce_dropped(fabric.nodes[2], fabric.nodes[3]):
        report = fabric.play("restart", "--limit", "node3,node4", "-e", "accept_timeout=30")
    assert report.failed_hosts == {"node3"} and "rping from node4 on RoCE failed" in report.text


def test_restart_stops_after_a_batch_with_an_unreachable_node(fabric):
    before = identities(fabric)
    with fabric.harmed(1, "ip link set eth1 down", "ip link set eth1 up"):
        report = fabric.play("restart", "-e", "restart_batch=2 ansible_ssh_timeout=20")
    assert "because node1 did not come back" in report.text
    assert identities(fabric)[2:] == before[2:]
