# SPDX-License-Identifier: GPL-2.0-only
"""uDAPL and Open MPI, from an image of their own."""

from pathlib import Path

import pytest

from bench.programs import TIMEOUT
from lab import specs_of
from lab.dapl import Dapltest
from peers_support import middleware_image
from rxe_counters import receiving
from rxe_support import pairings

pytestmark = pytest.mark.full

TRANSACTIONS = ("-i 20 -t 2 -w 2 -V client SR 4096 2 server RW 4096 server RR 4096 "
                "server SR 256 client SR 256")


def boot(new_lab, kernel, stacks):
    return new_lab(specs_of(kernel, stacks, image=middleware_image()))


@pairings
def test_dapltest(new_lab, kernel, stacks):
    lab = boot(new_lab, kernel, stacks)
    client, server = map(Dapltest, lab.nodes)
    with server.serving(client):
        with receiving(lab.nodes, 100):
            assert "Total WQE" in client.ask(server, "T", TRANSACTIONS)
        for operation in "RW", "RR":
            assert "Total Data" in client.ask(server, "P", f"-i 50 -p 4 {operation} 65536")
    # Not judged by its words: it reports reaching a limit as a failure.
    limits = client.node.run(client.command("L", "-m 100"), TIMEOUT).stdout
    for made in "IAs opened", "PZs created", "CNOs created", "EVDs created":
        assert f"{made}: 100" in limits, limits


# UCX 1.13 drops every IPv4 datagram as meant for another GID, between inbox nodes too, unless it is
# told not to check. It needs datagrams to set up its connections.
MPIRUN = """
    mpirun --allow-run-as-root --mca pml ucx --mca pml_ucx_devices any --mca btl self
    --mca oob_tcp_if_include eth1 --mca plm_rsh_no_tree_spawn 1
    -x UCX_NET_DEVICES=rxe0:1 -x UCX_TLS=rc_verbs,ud_verbs,self -x UCX_UD_VERBS_ETH_DGID_CHECK=n
""".split()


@pytest.mark.parametrize("stacks", [("weft", "weft", "weft"), ("weft", "inbox", "weft")],
                         ids="-".join)
def test_mpi_all_reduce(new_lab, kernel, stacks):
    lab = boot(new_lab, kernel, stacks)
    first = lab.nodes[0]
    config = lab.ssh_config()
    first.run(["mkdir", "-p", str(config.parent)])
    for name in "key", "known_hosts":
        first.write(f"{config.parent}/{name}", (config.parent / name).read_text())
    first.write("/root/.ssh/config", config.read_text())
    first.run(["chmod", "600", f"{config.parent}/key"])

    program = lab.share(Path(__file__).with_name("all_reduce.py"))
    hosts = ",".join(node.name for node in lab.nodes)
    # The largest count is 800 KB, which no node can get in fewer packets than this.
    with receiving(lab.nodes, 500):
        result = first.run([*MPIRUN, "--host", hosts, "python3", program], TIMEOUT)
    assert sorted(result.stdout.splitlines()) == sorted(
        f"rank {rank} count {count} right" for rank in range(3) for count in (1, 1000, 100_000))
