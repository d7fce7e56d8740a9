# SPDX-License-Identifier: GPL-2.0-only
"""Restart after restart, on two nodes that use every component."""

import time

import pytest
from openibd_support import CONF, openibd, openibd_within_10s

from lab import NodeSpec, images, infiniband, nfs

ROUNDS = 50
WARM_UP = 10
PATIENCE = 600


def loads(server):
    """Each is a server's command, and a client's that succeeds only if data has moved."""
    return {
        "rds": ("timeout 30 rds-stress -p 4000",
                f"timeout 30 rds-stress -p 4000 -s {server.addr} -r $ADDRESS -v -D 4096 -T 2 -z"),
        "nfs": (None, "dd if=/tmp/data of=/mnt/data bs=256K oflag=direct && "
                      "dd if=/mnt/data bs=256K iflag=direct | cmp - /tmp/data"),
        "perftest": ("timeout 30 ib_write_bw -d rxe0 -F -n 50",
                     f"timeout 30 ib_write_bw -d rxe0 -F -n 50 {server.addr}"),
        "dapl": ("kdapltest -T S -D rxe0a",
                 f"timeout 30 kdapltest -T T -D rxe0a -s {server.addr} -i 20 -V client RW 4K"),
    }


def repeat(node, command, then=":"):
    node.spawn(f"ADDRESS={node.addr}; "
               f"while :; do {{ {command}; }} &>/dev/null && {then}; sleep 1; done")


@pytest.mark.full
def test_fifty_force_restarts_under_load(new_lab):
    lab = new_lab([NodeSpec(stack=None, image=images.with_weft())] * 2)
    server, client = lab.nodes
    infiniband.Switch(lab)
    for node in lab.nodes:
        node.write(CONF, "RXE_NETDEVS=eth0\nRDS_LOAD=yes\nDAPL_LOAD=yes\n"
                         f"SOFT_IB_SWITCH={infiniband.ADDRESS}\n")
        openibd(node, "start")
    nfs.export(server)
    nfs.start(server)
    nfs.mount(client, server)
    client.run("head -c 1M /dev/urandom >/tmp/data")
    for name, (serving, asking) in loads(server).items():
        if serving:
            repeat(server, serving)
        repeat(client, asking, f"echo >>/tmp/{name}.done")

    def await_service():
        """Twice, since one run may have ended just before the restart."""
        client.run("rm -f /tmp/*.done")
        for name in loads(server):
            client.wait_for(f"[ $(wc -l </tmp/{name}.done) -ge 2 ]", PATIENCE)
        lab.each(lambda node: infiniband.wait_for_state(node, "INIT"))

    def least_memory():
        """The loads come and go."""
        return [min(node.kernel_bytes() for _ in range(5)) for node in lab.nodes]

    await_service()
    for number in range(ROUNDS):
        if number == WARM_UP:
            before = least_memory()
        began = time.monotonic()
        lab.each(lambda node: openibd_within_10s(node, "force-restart"))
        print(f"round {number + 1}: {time.monotonic() - began:.1f} s")
        await_service()

    growth = [after - first for first, after in zip(before, least_memory())]
    print(f"kernel memory grew by {growth} bytes in {ROUNDS - WARM_UP} rounds")
    assert max(growth) < (ROUNDS - WARM_UP) * 32 * 1024
