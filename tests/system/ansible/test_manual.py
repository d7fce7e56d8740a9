# SPDX-License-Identifier: GPL-2.0-only
"""An administrator follows the manual to the letter. Each test builds on those before it."""

import shutil

import pytest
from ansible_support import PATIENCE, Report

from lab import NodeSpec, host, images, infiniband, manual

pytestmark = pytest.mark.full

CONF = "/etc/infiniband/openib.conf"


def steps(page, word):
    return manual.block(page, word).splitlines()


def follow(node, *commands):
    return node.run("\n".join(["set -e", *commands]), PATIENCE).stdout


def replay(node, page, word):
    for command, output in manual.session(page, word).items():
        assert follow(node, command) == output


@pytest.fixture(scope="module")
def lab(module_lab):
    build, install, *start = steps("README.md", "./build.sh deb")
    assert build == "./build.sh deb"
    image = images.guest().derive("as-in-the-readme", f"""
        echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
        apt-get -q update
        cp -rL {images.debs().name} /tmp/dist && cd /tmp
        {install}""", [images.debs()])
    lab = module_lab([NodeSpec(stack=None, image=image)] * 2, boot="system")
    lab.each(lambda node: follow(node, "ulimit -l unlimited", *start))
    return lab


def test_acceptance(lab, tmp_path):
    _, install, _, _, _, accept = steps("docs/acceptance.md", "ansible-galaxy")
    assert accept in manual.block("README.md", "ansible-playbook")
    shutil.copy(lab.inventory(), tmp_path / "inventory")
    (tmp_path / "ansible").symlink_to(host.TREE / "ansible")
    report = Report(lab.run(f"""set -e
        cd {tmp_path}
        export LC_ALL=C.UTF-8 ANSIBLE_COLLECTIONS_PATH=$PWD/collections
        {install}
        ansible-doc -t role weft.fabric.accept | grep accept_rounds
        {accept}""", PATIENCE, check=False))
    assert (report.status, report.findings) == (0, [])


def test_rxe(lab):
    node, peer = lab.nodes
    add, delete, version = steps("docs/rxe.md", "rdma link add")
    assert "weft" in follow(node, delete, add, version)
    node.gid_index()

    enable, watch = steps("docs/rxe.md", "trace_pipe")
    follow(node, "mount -t tracefs tracefs /sys/kernel/tracing", enable)
    with node.spawn(watch) as trace:
        peer.run(f"bash -c 'echo too short >/dev/udp/{node.addr}/4791'")
        trace.wait_for_output("rxe_drop")
    follow(node, enable.replace("1", "0"))


def test_rds(lab):
    node, peer = lab.nodes
    configure, restart, ping, passive, active, info = steps("docs/rds.md", "rds-ping")
    lab.each(lambda each: follow(each, configure, restart))
    follow(node, ping)
    with peer.spawn(passive) as waiting:
        peer.wait_for("ss -ltn | grep -q :4000")
        assert "(average)" in follow(node, active)
        waiting.wait()
    assert peer.addr in follow(node, info)


def test_dapl(lab):
    server, client = lab.nodes
    lab.each(lambda node: follow(node, f"echo DAPL_LOAD=yes >>{CONF}", "openibd restart"))
    serve, *ask = steps("docs/dapl.md", "kdapltest -T S")
    with server.spawn(serve) as serving:
        serving.wait_for_output("Listening")
        assert "Validated" in follow(client, *ask)
        serving.wait()


def test_nfs(lab):
    server, client = lab.nodes
    server.write("/etc/nfs.conf", manual.block("docs/nfs.md", "[nfsd]"))
    server.write("/etc/exports", "/srv/export *(insecure,no_subtree_check)\n")
    restart, mount = steps("docs/nfs.md", "mount -t nfs")
    follow(server, "mkdir -p /srv/export; touch /srv/export/file", restart)
    assert follow(client, mount, "ls /mnt; umount /mnt") == "file\n"
    replay(server, "docs/nfs.md", "grep NFS")
    follow(server, "systemctl stop nfs-server")


def test_infiniband(lab):
    page = "docs/infiniband.md"
    switch, node = lab.nodes
    follow(switch, *steps(page, "systemctl enable"))
    for each in lab.nodes:
        follow(each, *steps(page, "SOFT_IB_SWITCH"))
        each.wait_for("ibstat rxe_ib0 | grep Initializing")
    follow(switch, *steps(page, "apt install opensm"))
    lab.each(lambda each: each.wait_for("ibstat rxe_ib0 | grep Active"))

    follow(node, "echo >/sys/class/infiniband/rxe_ib0/switch; rdma link del rxe_ib0",
           *steps(page, "type rxe_ib"))
    infiniband.wait_for_state(node, "ACTIVE")

    discover, check, serve = steps(page, "--topology")
    follow(switch, "cd /tmp", discover, check, "systemctl stop weft-switchd")
    switch.write("/tmp/fabric.topology", manual.block(page, 'Switch 8 "leaf1"'))
    with switch.spawn(f"cd /tmp; {serve}"):
        switch.wait_for("[ $(weft-switchctl ports | grep -c Active) = 2 ]", PATIENCE)
        assert "leaf1" in follow(switch, *steps(page, "weft-switchctl pull"))
        infiniband.wait_for_state(node, "DOWN")
    follow(switch, "systemctl stop 'opensm@*'")


def test_troubleshooting(lab):
    commands = manual.inline("docs/troubleshooting.md", "dkms", "openibd", "rdma", "ss", "ulimit")
    assert len(commands) >= 8
    for command in commands:
        follow(lab.nodes[0], "openibd start", command)


def test_man_pages(lab):
    commands = [command for page in (host.TREE / "docs").glob("*.md")
                for command in manual.inline(f"docs/{page.name}", "man")]
    assert len(commands) >= 3
    with_man = lab.specs[0].image.install("man", ["man-db"])
    for command in commands:
        shown = with_man.run(command)
        assert "DESCRIPTION" in shown.stdout and not shown.stderr


def test_two_links_and_removal(lab):
    node = lab.nodes[1]
    node.run("openibd stop")
    node.write(CONF, manual.block("docs/install.md", "RXE_NETDEVS=\"eth0 eth1\""))
    replay(node, "docs/install.md", "# ibdev2netdev")
    follow(node, *steps("docs/install.md", "apt purge"), "modprobe rdma_rxe")
    assert node.loaded_stack() == "inbox"
