# SPDX-License-Identifier: GPL-2.0-only
"""A founding failure: a response that is answered, and an ibping that cannot be killed."""

import signal
import socket
import time
from pathlib import Path

from infiniband_support import SLOWLY, fields, tool

from lab.infiniband import SYSFS, lid
from lab.soft_port import DIRECTED, GET, PERMISSIVE, Attribute, Packet, SoftPort, mad

HERE = Path(__file__).parent
NOBODY = 0x1234


def packets(node, way):
    """Those within the node count too."""
    return int(node.read(f"{SYSFS}/ports/1/hw_counters/{way}_pkts"))


def assert_ibping_dies(node):
    """It has gone long before its timeout of an hour."""
    for role in "-S --oui 0x1406", f"--timeout 3600000 -L {NOBODY}":
        job = node.spawn(f"echo pid $$.; exec ibping {role}")
        pid = job.wait_for_output(r"pid (\d+)\.")[1]
        node.wait_for(f"ls -l /proc/{pid}/fd | grep -q umad && grep -q sleeping /proc/{pid}/status")
        job.signal(signal.SIGTERM)
        job.wait(30, check=False)


def reflect_responses(lab, lid):
    """With no hop to go back, a response would go to the agent that its ID names."""
    with lab.new_socket(socket.SOCK_DGRAM) as udp:
        port = SoftPort(udp, 1).plug()
        for agent in range(128):
            for returning, hops in (0, 0), (0x80, 1):
                request = bytearray(mad(DIRECTED, GET, Attribute.NODE_INFO, tid=agent << 32))
                request[4:8] = returning, 0, 1, hops
                port.send(Packet(lid, PERMISSIVE, bytes(request)))
        port.epoch = 0
        port.say_hello()


def test_mad_response_loop(fabric):
    fabric = fabric(4)
    lab, nodes = fabric.lab, fabric.nodes
    lids = [lid(node) for node in nodes]
    switch_lid = fields(tool(nodes[0], "smpquery -D portinfo 0,1 0"))["Lid"]
    lab.share(HERE / "user_mad.py")
    strays = ["python3", "-B", lab.share(HERE / "stray_responses.py"), *lids, switch_lid]

    def ping_the_others(node):
        for other in set(lids) - {lids[node.number - 1]}:
            node.wait_for(f"ibping -c 1 -f -L {other} | grep ' 1 received'")
            assert "3 received" in node.run(f"ibping {SLOWLY} -c 3 -f -L {other}").stdout

    servers = [node.spawn("ibping -S") for node in nodes]
    injection = nodes[1].spawn(strays)
    lab.each(ping_the_others)
    injection.wait()
    reflect_responses(lab, lids[0])
    nodes[0].wait_for(f"[ $(<{SYSFS}/ports/1/hw_counters/drop_malformed) -gt 0 ]")
    assert_ibping_dies(nodes[2])
    fabric.opensm.kill()
    assert_ibping_dies(nodes[2])

    # With no manager, each packet is accounted for: nothing answers, and then nothing moves.
    def sent():
        return [packets(node, "sent") for node in nodes]

    before, heard = sent(), packets(nodes[1], "rcvd")
    count = int(nodes[1].run(strays).stdout)
    busy = fabric.switch.cpu_seconds
    time.sleep(2)
    assert [now - then for now, then in zip(sent(), before)] == [0, count + 2, 0, 0]
    assert packets(nodes[1], "rcvd") - heard == count // 5 + 2
    assert fabric.switch.cpu_seconds - busy < 0.1
    assert all(server.running for server in servers)
