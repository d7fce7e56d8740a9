# SPDX-License-Identifier: GPL-2.0-only
"""kdapltest, with itself and with Debian's dapltest."""

import re

import pytest
from dapl_support import (ARRIVES_AT_CLIENT, ARRIVES_AT_SERVER, EVERYTHING, FOREVER,
                          assert_nothing_is_left, validated)

from lab.dapl import PATIENCE, Dapltest, Kdapltest

TRANSACTIONS = f"-i 20 -t 3 -w 2 -V {EVERYTHING}"
ROUNDS = 20 * 3 * 2


def assert_every_test_passes(server, client):
    with server.serving(client) as job:
        for options in "", "-r", "-P":
            output = client.ask(server, "T", f"{options} {TRANSACTIONS}")
            assert validated(output) == ROUNDS * ARRIVES_AT_CLIENT
        for arguments in "RW 65536", "-p 3 RR 16384 4", "-m p RW 65536":
            output = client.ask(server, "P", f"-i 50 {arguments}")
            assert f" {50 * 65536} bytes in " in output and "Latency: 50 round trips" in output
    assert job.stdout.count(": Passed") == 6
    assert validated(job.stdout) == ROUNDS * ARRIVES_AT_SERVER

    limits = dict(re.findall(r"(.*): (.*)", client.run("L", "-m 50 -w 2")))
    # The device sets this, and the rxe that an old kernel has to keep registers 512 pages.
    mebibytes = 16 if client.node.can_have_our_rxe else 2
    assert limits.pop("Bytes in a region") == str(mebibytes << 20)
    assert len(limits) == 8 and set(limits.values()) == {"at least 50"}
    for end in server, client:
        assert_nothing_is_left(end.node)


def test_over_roce(roce):
    assert_every_test_passes(*roce)


def test_over_infiniband(dapl_lab, plug):
    ends, _ = plug(dapl_lab("weft", "weft"))
    assert_every_test_passes(*ends)


def test_over_ipv6(roce):
    server, client = roce
    server.address = server.node.addr6
    with server.serving(client):
        assert validated(client.ask(server, "T", "-i 3 -V client RR 100")) == 300


def test_a_client_of_dapltest(dapl_lab):
    ours, theirs = dapl_lab("weft", "inbox").nodes
    server, client = Dapltest(theirs), Kdapltest(ours)
    with server.serving(client):
        for options in "", "-r":
            output = client.ask(server, "T", f"{options} {TRANSACTIONS}")
            assert validated(output) == ROUNDS * ARRIVES_AT_CLIENT
        for operation in "RW", "RR":
            assert "Bandwidth: 50" in client.ask(server, "P", f"-i 50 -p 4 {operation} 65536")


def test_a_server_of_dapltest(dapl_lab):
    ours, theirs = dapl_lab("weft", "inbox").nodes
    server, client = Kdapltest(ours), Dapltest(theirs)
    with server.serving(client) as job:
        for options in "", "-r":
            assert "Total WQE" in client.ask(server, "T", f"{options} {TRANSACTIONS}")
        for operation in "RW", "RR":
            assert "Total Data" in client.ask(server, "P", f"-i 50 -p 4 {operation} 65536")
    assert job.stdout.count(": Passed") == 4
    assert validated(job.stdout) == ROUNDS * ARRIVES_AT_SERVER


def test_a_server_has_several_clients_and_outlives_them(roce):
    server, client = roce
    endless = client.command("T", f"-d -s {server.address} {FOREVER}")
    with server.start_server() as job:
        with client.node.spawn(endless) as first:
            first.wait_for_output("Transferring", PATIENCE)
            assert validated(client.ask(server, "T", "-i 2 -V server RW 10")) == 20
            client.ask(server, "Q")
            assert job.running, "it lets a test finish"
        assert "the peer hung up" in job.wait(PATIENCE).stderr


@pytest.mark.parametrize("arguments, cause", [
    ("-T Q -s {server} -D rxe9a", "there is no adapter rxe9a"),
    ("-T Q -s {server}", "no server listens on that port"),
    ("-T T -s {server} client RW", "each needs an SR"),
    ("-T T -s {server} -t 20 -w 20", "1 to 256 endpoints"),
    ("-T T -s {server} -V client RW 16M 2", "1 byte to 16 MiB"),
    ("-T T -s {server} -V -t 16 -w 16 client RW 1536K", "DAT_INSUFFICIENT_RESOURCES"),
    ("-T P -s {server} SR", "one RR or RW"),
])
def test_a_failure_names_its_cause(roce, arguments, cause):
    server, client = roce
    result = client.node.run("kdapltest " + arguments.format(server=server.address), check=False)
    assert result.returncode == 1 and cause in result.stderr
    assert_nothing_is_left(client.node)


def test_a_server_refuses_what_is_too_much(dapl_lab):
    ours, theirs = dapl_lab("weft", "inbox").nodes
    server, client = Kdapltest(ours), Dapltest(theirs)
    with server.start_server() as job:
        with theirs.spawn(client.command("P", f"-s {ours.addr} RW {(16 << 20) + 1}")):
            job.wait_for_output(f"{theirs.addr}: refused: .* 16 MiB", PATIENCE)
        assert "Total Data" in client.ask(server, "P", "-i 5 RW")


def test_a_port_has_one_server(roce):
    server, _ = roce
    with server.start_server():
        assert "DAT_CONN_QUAL_IN_USE" in server.node.run(server.command("S"), check=False).stderr


def test_the_device_takes_cap_net_admin(roce):
    node = roce[0].node
    node.run("kdapltest -T L -m 1 limit_pz")
    result = node.run("setpriv --bounding-set -net_admin kdapltest -T L", check=False)
    assert result.returncode == 1 and "CAP_NET_ADMIN" in result.stderr
