# SPDX-License-Identifier: GPL-2.0-only
"""The checks of a node's NFS/RDMA server, by the other node of its pair."""

import re
from typing import Sequence

from .check import Check, OutputError
from .records import NfsOffer, Settings


class Nfs(Check):
    """A file is written to a scratch export, and read back past the client's cache."""
    name = tag = service = "nfs"
    title = "NFS"
    program = "mount.nfs"
    next_step = ("check that rpcbind and rpc.mountd run on the NFS server and that no firewall "
                 "blocks them; look for errors in its /proc/fs/svcrdma, and in dmesg on both nodes")
    workload = ""
    _MOUNT = 'mount -nt nfs -o "$0" "$1" /tmp; grep " /tmp nfs" /proc/self/mounts; '
    _COMPARE = ("head -c 3000001 /dev/urandom | tee /tmp/data | sha256sum; "
                "dd if=/tmp/data iflag=direct bs=1M status=none | sha256sum; umount -n /tmp")

    def argv(self, settings: Settings, nfs: NfsOffer, export: str) -> list[str]:
        """In a mount namespace of its own, so that the mount ends with it."""
        options = f"vers={nfs['version']},proto=rdma,port={nfs['port']},nolock,soft,retry=0"
        return ["unshare", "--mount", "sh", "-ec", self._MOUNT + self.workload + self._COMPARE,
                options, export, str(settings["nfs_passes"])]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        if not any(re.search(r",proto=rdma\b", line) for line in output):
            raise OutputError("the mount does not use RDMA")
        digests = [line for line in output if re.fullmatch(r"[0-9a-f]{64}  -", line)]
        if len(digests) != 2 or digests[0] != digests[1]:
            raise OutputError("what was read is not what was written")
        return 1


class RegistrationError(Nfs):
    """Many passes over small and large files, as in the workload that met this failure."""
    name = title = tag = "svcrdma_registration_error"
    workload = (
        'for pass in $(seq "$2"); do mkdir /tmp/d; for size in 1 4097 70001 1100001; do '
        "sum=$(head -c $size /dev/urandom | tee /tmp/d/new | cksum); "
        "mv /tmp/d/new /tmp/d/$size; ln -sf $size /tmp/d/link; "
        '[ "$(dd if=/tmp/d/link iflag=direct bs=1M status=none | cksum)" = "$sum" ] || '
        '{ echo "pass $pass: $size bytes differ"; exit 1; }; done; rm -r /tmp/d; done; ')

    def timeout(self, settings: Settings) -> int:
        return settings["stall_timeout"]
