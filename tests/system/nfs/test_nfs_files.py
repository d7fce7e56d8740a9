# SPDX-License-Identifier: GPL-2.0-only
"""What Linux's own client does with files, through our server."""

import shlex

import pytest

from lab import NodeSpec, nfs
from nfs_support import PATIENCE, VERSIONS, Workload, delegate, fio_verify, served_cleanly

full = pytest.mark.full
old_and_new = pytest.mark.parametrize("version", ["3", "4.2"])


def python(node, script):
    return node.run(f"python3 -c {shlex.quote(script)}", PATIENCE).stdout


def work(lab, client, server, version, proto="rdma"):
    with served_cleanly(server) as growth, nfs.mounted(client, server, version, proto=proto):
        Workload(lab, client, server).finish()
    assert growth["read_bytes"] and growth["write_bytes"] and growth["invalidations"]


@pytest.mark.parametrize("version, proto", [
    ("3", "rdma"), ("4.0", "rdma"), ("4.1", "rdma6"), ("4.2", "rdma"),
    pytest.param("3", "rdma6", marks=full)])
def test_each_version(fabric, client, server, version, proto):
    work(fabric, client, server, version, proto)


@full
@pytest.mark.parametrize("client_kernel", ["5.10", "6.12", "7.x"])
def test_each_client(new_lab, kernel, client_kernel):
    # Inbox's rxe of 5.10 does not survive poisoned slabs. The NFS client is still inbox's.
    lab = new_lab([NodeSpec(kernel),
                   NodeSpec(client_kernel, "weft" if client_kernel == "5.10" else "inbox")])
    server, client = lab.nodes
    nfs.serve(server)
    for version in VERSIONS:
        work(lab, client, server, version)


def test_a_node_is_its_own_client(fabric, server):
    work(fabric, server, server, "4.2")
    assert nfs.listener(server) == "weft"


@pytest.mark.parametrize("version, size, direct", [
    pytest.param(version, size, direct, id=f"{version}-{size}k-{'direct' if direct else 'cached'}",
                 marks=() if (version, size, direct) in [("3", 4, False), ("4.2", 4096, True)]
                 else full)
    for version in ["3", "4.2"] for size in [4, 8, 64, 256, 4096] for direct in [False, True]])
def test_fio_verifies(client, server, version, size, direct):
    """The largest size is more than any kernel's, and the two then agree on their largest."""
    with nfs.mounted(client, server, version, f"rsize={size << 10},wsize={size << 10}") as agreed:
        assert int(agreed["rsize"]) == int(agreed["wsize"]) >= min(size, 1024) << 10
        fio_verify(client, server, direct=direct,
                   **({"size": 12 << 20, "largest": 2_500_000} if size > 256 else {}))


@pytest.mark.parametrize("version", [pytest.param("3", marks=full), "4.2"])
def test_a_large_directory(client, server, version):
    names = [f"{number:05}-{'x' * (number % 50)}" for number in range(10_000)]
    python(server, f"""import os
os.mkdir('{nfs.EXPORT}/many')
for number in range(10_000):
    os.mknod(f"{nfs.EXPORT}/many/{{number:05}}-{{'x' * (number % 50)}}")""")
    with served_cleanly(server) as growth, nfs.mounted(client, server, version):
        assert sorted(client.run("ls -U /mnt/many", PATIENCE).stdout.split()) == names
    assert growth["long_replies"]


@old_and_new
def test_long_symlinks(client, server, version):
    targets = {str(length): ("0123456789" * 410)[:length] for length in [1, 1023, 3001, 4090]}
    made_by = {"client": "/mnt", "server": nfs.EXPORT}
    with served_cleanly(server), nfs.mounted(client, server, version):
        for node, maker in (client, "client"), (server, "server"):
            node.run("set -e;" + ";".join(f"ln -s {target} {made_by[maker]}/{maker}{name}"
                                          for name, target in targets.items()))
        for node, reader, maker in (client, "client", "server"), (server, "server", "client"):
            links = " ".join(f"{made_by[reader]}/{maker}{name}" for name in targets)
            assert node.run(f"readlink {links}").stdout.split() == list(targets.values())


# The owner, many users, the group, the mask and the others, as linux/posix_acl_xattr.h has them.
ACLS = """import os, struct
def acl(users):
    entries = [(1, 6, -1), *((2, 4 + user % 4, 2000 + user) for user in range(users)), (4, 4, -1),
               (16, 7, -1), (32, 0, -1)]
    return struct.pack('I', 2) + b''.join(struct.pack('HHi', *entry) for entry in entries)
name = 'system.posix_acl_access'
"""

# Python begins with a small buffer. On RDMA that fails, whoever serves, if the reply has no room.
READ_ATTRIBUTE = """import ctypes
def attribute(path, name):
    buffer = ctypes.create_string_buffer(65536)
    length = ctypes.CDLL(None).getxattr(path.encode(), name.encode(), buffer, len(buffer))
    return buffer[:length]
"""


def test_large_acls(client, server):
    """On any transport, Linux 6.12 moves no more than about a page of entries with NFS 3."""
    python(server, ACLS + f"os.chdir('{nfs.EXPORT}'); os.mknod('set')\n"
                          "for users in 300, 1000: os.mknod(str(users)); "
                          "os.setxattr(str(users), name, acl(users))")
    with served_cleanly(server) as growth:
        with nfs.mounted(client, server, "3"):
            python(client, ACLS + "os.setxattr('/mnt/set', name, acl(335))\n"
                                  "assert os.getxattr('/mnt/300', name) == acl(300)")
        with nfs.mounted(client, server, "4.2"):
            python(client, READ_ATTRIBUTE + "acl = attribute('/mnt/1000', 'system.nfs4_acl')\n"
                   "assert all(b'%d' % user in acl for user in range(2000, 3000))")
    python(server, ACLS + f"assert os.getxattr('{nfs.EXPORT}/set', name) == acl(335)")
    assert growth["long_calls"] and growth["long_replies"]


def test_large_extended_attributes(client, server):
    probe = f"import os; os.setxattr('{nfs.EXPORT}', 'user.probe', b'')"
    if "not supported" in server.run(["python3", "-c", probe], check=False).stderr:
        pytest.skip("tmpfs, which the lab exports, has users' attributes from Linux 6.6 on")
    values = """import os, random
values = {f'user.{size}': random.Random(size).randbytes(size) for size in [1, 4097, 60_001]}
"""
    check = READ_ATTRIBUTE + values + (
        "assert {n: attribute(path, n) for n in os.listxattr(path) if 'user.' in n} == values")
    server.run(f"touch {nfs.EXPORT}/file")
    with served_cleanly(server):
        with nfs.mounted(client, server):
            python(client, values + "for item in values.items(): os.setxattr('/mnt/file', *item)")
        python(server, f"path = '{nfs.EXPORT}/file'\n{check}")
        with nfs.mounted(client, server):
            python(client, f"path = '/mnt/file'\n{check}")


def test_a_lock_holds_against_the_server(client, server):
    lock = "import fcntl; file = open('%s', 'a'); fcntl.lockf(file, fcntl.LOCK_EX | %s)"
    attempt = shlex.quote(lock % (f"{nfs.EXPORT}/locked", "fcntl.LOCK_NB"))
    hold = shlex.quote(lock % ("/mnt/locked", 0) + "; print('held', flush=True); input()")
    with served_cleanly(server), nfs.mounted(client, server):
        with client.spawn(f"sleep inf | python3 -c {hold}") as holder:
            holder.wait_for_output("held", PATIENCE)
            assert "BlockingIOError" in server.run(f"python3 -c {attempt}", check=False).stderr
        server.wait_for(f"python3 -c {attempt}")


@pytest.mark.parametrize("version", [pytest.param("4.1", marks=full), "4.2"])
def test_a_delegation_is_recalled_over_the_backchannel(client, server, version):
    with nfs.mounted(client, server, version):
        delegate(client, server)
        with served_cleanly(server) as growth:
            server.write(f"{nfs.EXPORT}/shared", "newer")
        assert growth["callbacks"] == growth["callback_replies"] > 0
        assert growth["connections_closed"] == 0
        assert client.read("/mnt/shared") == "newer"
