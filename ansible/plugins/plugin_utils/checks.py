# SPDX-License-Identifier: GPL-2.0-only
"""The checks of a pair: what each runs, and how its output is read."""

import abc
import re
from typing import Any, Optional, Sequence

from . import perftest
from .records import Endpoint, Node, Run, Settings, TaskResult


class Check(abc.ABC):
    name: str
    title: str
    program: str
    next_step: str
    service = ""

    @abc.abstractmethod
    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        """The result in the client's output. Raises OutputError if there is none."""

    def timeout(self, settings: Settings) -> int:
        return settings["timeout"]

    def show(self, value: float) -> str:
        return "ok"

    def status_is_void(self, run: Run) -> bool:
        """Whether the program has failed in a way that says nothing about the fabric."""
        return False

    def excuse(self, node: Node, among: Sequence[Node]) -> str:
        """Why a node sits this check out, if it does."""
        return ""


class Program(Check):
    """One that runs on the client of a pair, and as a rule on its server too."""
    transport: str
    heartbeat = False
    has_server = True

    @abc.abstractmethod
    def command(self, settings: Settings, node: Node, port: int,
                server: Optional[Node]) -> list[object]:
        """The client's arguments if given the server, or else the server's."""


class ByAddress(Program):
    """One that runs on the nodes' endpoints."""

    @abc.abstractmethod
    def arguments(self, settings: Settings, own: Endpoint, port: int,
                  server: Optional[str]) -> list[object]:
        """As command(), given the server's address."""

    def command(self, settings: Settings, node: Node, port: int,
                server: Optional[Node]) -> list[object]:
        own, far = node["endpoint"], server["endpoint"] if server else None
        assert own
        return self.arguments(settings, own, port, far["address"] if far else None)


class Rping(ByAddress):
    name = title = program = "rping"
    transport = "rdma_cm"
    next_step = ("ping one node's address from the other, with packets as large as the MTU; if "
                 "that works on RoCE, look for a firewall or switch that drops UDP port 4791")
    _COUNT = 20
    # Several packets at any MTU, so that a path that drops full ones fails here.
    _SIZE = 10000

    def arguments(self, settings: Settings, own: Endpoint, port: int,
                  server: Optional[str]) -> list[object]:
        side = ["-c", "-v", "-I", own["address"], "-a", server] if server else [
            "-s", "-a", own["address"]]
        return [*side, "-p", port, "-V", "-C", self._COUNT, "-S", self._SIZE]

    def status_is_void(self, run: Run) -> bool:
        # As it ends, rping may close its event channel under its own thread.
        return run["rc"] == 255 and any("rdma_get_cm_event: Bad file descriptor" in line
                                        for line in run["output"])

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        # rping's status does not tell a finished run from one that the server cut short.
        pings = sum(bool(re.match(r"ping data: rdma-ping-\d+:", line)) for line in output)
        if pings != self._COUNT:
            raise perftest.OutputError(f"{pings} of {self._COUNT} pings came back")
        return pings


class Perftest(ByAddress):
    transport = "tcp"
    next_step = ("run both commands by hand, the server's first; check that the nodes have the "
                 "same MTU and perftest version, that no firewall blocks the TCP port, and that "
                 "\"ulimit -l\" allows the buffers")

    @abc.abstractmethod
    def workload(self, settings: Settings) -> list[object]:
        """The arguments that say what to send."""

    def arguments(self, settings: Settings, own: Endpoint, port: int,
                  server: Optional[str]) -> list[object]:
        arguments = ["-d", own["device"], "-i", own["port"], "-p", port, "-F"]
        if self.transport == "rdma_cm":
            arguments += ["-R"]
        elif own["gid_index"] is not None:
            arguments += ["-x", own["gid_index"]]
        return arguments + self.workload(settings) + ([server] if server else [])


class Bandwidth(Perftest):
    name = "bandwidth"
    title = "Write Gb/s"
    program = "ib_write_bw"

    def workload(self, settings: Settings) -> list[object]:
        # In MB/s, because two decimals of Gb/s round a slow link down to zero.
        return ["-s", settings["bandwidth_size"], "-D", settings["bandwidth_duration"]]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        return perftest.bandwidth_gbps(output, settings["bandwidth_size"])

    def timeout(self, settings: Settings) -> int:
        return settings["timeout"] + settings["bandwidth_duration"]

    def show(self, value: float) -> str:
        return f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


class Latency(Perftest):
    name = "latency"
    title = "Latency us"
    program = "ib_send_lat"

    def workload(self, settings: Settings) -> list[object]:
        return ["-s", settings["latency_size"], "-n", settings["latency_iterations"]]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        return perftest.latency_usec(output, settings["latency_size"])

    def show(self, value: float) -> str:
        return f"{value:.2f}"


class Rds(ByAddress):
    """The programs give up in half the time, so that they say why before they are killed."""
    transport = "tcp"
    service = "rds"

    def excuse(self, node: Node, among: Sequence[Node]) -> str:
        return node["no_rds"]

    def patience(self, settings: Settings) -> int:
        return max(1, settings["timeout"] // 2)


class RdsPing(Rds):
    name = "rds_ping"
    title = program = "rds-ping"
    has_server = False
    next_step = ("compare \"openibd status\" and \"rds-info -nv\" on both nodes, which need the "
                 "same RDS transports; if rping fails too, mend that first")
    _COUNT = 3

    def arguments(self, settings: Settings, own: Endpoint, port: int,
                  server: Optional[str]) -> list[object]:
        return ["-c", self._COUNT, "-i", 0.1, "-W", self.patience(settings),
                "-I", own["address"], server]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        replies = sum(bool(re.fullmatch(r" *\d+: \d+ usec", line)) for line in output)
        if replies != self._COUNT:
            raise perftest.OutputError(f"{replies} of {self._COUNT} pings came back")
        return replies


class RdsLargeMessage(Rds):
    """Messages of several fragments, both ways, must arrive whole."""
    name = "rds_large_message"
    title = "RDS 10000 B"
    program = "rds-stress"
    next_step = ("look for waiting messages in \"rds-info -nrst\" on both nodes; check that they "
                 "have the same MTU, and that no firewall blocks the TCP port")
    _SIZE = 10000

    def arguments(self, settings: Settings, own: Endpoint, port: int,
                  server: Optional[str]) -> list[object]:
        workload = ["-s", server, "-q", self._SIZE, "-a", self._SIZE, "-d", 4, "-T", 2, "-v", "-z",
                    "--timeout", self.patience(settings)]
        return ["-r", own["address"], "-p", port, *(workload if server else [])]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        # Its status vouches for every request that it sent, so what is left to see is that it did.
        for line in output:
            summary = re.fullmatch(r"(?: *\d+){3} +(\d+\.\d+) .*\(average\)", line)
            if summary and float(summary[1]) > 0:
                return float(summary[1])
        raise perftest.OutputError("there is no summary with any traffic")


class BidirectionalStall(Perftest):
    """Writes of every size, both ways at once, must leave other tasks some CPU."""
    name = title = "rxe_bidirectional_stall"
    program = "ib_write_bw"
    transport = "rdma_cm"
    heartbeat = True
    next_step = ("look for RCU stalls and soft lockups in dmesg on both nodes; if there are none "
                 "and the link is only slow, lower accept_stall_iterations")
    _LAST_SIZE = 2**23

    def workload(self, settings: Settings) -> list[object]:
        return ["-a", "--bidirectional", "-n", settings["stall_iterations"]]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        return perftest.bandwidth_gbps(output, self._LAST_SIZE)

    def timeout(self, settings: Settings) -> int:
        return settings["stall_timeout"]


class ByLid(Program):
    """One of infiniband-diags, which send management packets."""
    transport = "umad"
    service = "infiniband"

    @abc.abstractmethod
    def request(self, settings: Settings, own: int, server: Optional[int]) -> list[object]:
        """As command(), given the LIDs."""

    def excuse(self, node: Node, among: Sequence[Node]) -> str:
        return node["no_infiniband"]

    def command(self, settings: Settings, node: Node, port: int,
                server: Optional[Node]) -> list[object]:
        own, far = node["infiniband"], server["infiniband"] if server else None
        assert own
        return ["-C", own["device"], "-P", own["number"],
                *self.request(settings, own["lid"], far["lid"] if far else None)]


class IbPath(ByLid):
    name = "ib_path"
    title = "SA path"
    program = "saquery"
    has_server = False
    next_step = ("see with \"sminfo\" that both nodes have the same subnet manager, and in its "
                 "partitions that they share one")

    def request(self, settings: Settings, own: int, server: Optional[int]) -> list[object]:
        return ["-t", 1000 * settings["timeout"] // 2, "--src-to-dst", f"{own}:{server}"]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        if not any(re.match(r"\s*(dlid|rate)\.+", line) for line in output):
            raise perftest.OutputError("the subnet manager knows no path between them")
        return 1


class IbPing(ByLid):
    name = title = program = "ibping"
    next_step = "follow the route with \"ibtracert\", and look for errors with \"ibqueryerrors\""
    _COUNT = 3
    # Each check has its own, and leaves the usual one to a server that the node runs anyway.
    _OUI = 0x001406

    def request(self, settings: Settings, own: int, server: Optional[int]) -> list[object]:
        client = ["-t", self.patience_ms(settings), "-f", "-c", self._COUNT, "-L", server]
        return ["--oui", self._OUI, *(client if server else ["-S"])]

    def patience_ms(self, settings: Settings) -> int:
        return 1000 * settings["timeout"] // (4 * self._COUNT)

    def replies(self, output: Sequence[str]) -> int:
        for line in output:
            if summary := re.match(rf"{self._COUNT} packets transmitted, (\d+) received", line):
                return int(summary[1])
        raise perftest.OutputError("there is no summary")

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        # Its status is 0 whatever is lost.
        if (replies := self.replies(output)) != self._COUNT:
            raise perftest.OutputError(f"{replies} of {self._COUNT} pings came back")
        return replies


class ResponseLoop(IbPing):
    """The client gives up at once, so replies find no request. Neither node may spin or hang."""
    name = title = "mad_response_loop"
    heartbeat = True
    next_step = "look for a busy ib_mad worker in \"top\" on both nodes, and for stalls in dmesg"
    _COUNT = 200
    _OUI = 0x001407

    def patience_ms(self, settings: Settings) -> int:
        return 1

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        return self.replies(output)


class Dapl(ByAddress):
    """Sends, RDMA writes and RDMA reads between kernels, with the data checked."""
    name = service = "dapl"
    title = "kDAPL"
    program = "kdapltest"
    transport = "kdapl"
    next_step = ("look for the adapter in /proc/driver/dat on both nodes; if rping fails too, "
                 "mend that first")
    _OPERATIONS = "client SR 4096 2 server RW 10000 server RR 10000 server SR 256 client SR 256"

    def excuse(self, node: Node, among: Sequence[Node]) -> str:
        return node["no_dapl"]

    def arguments(self, settings: Settings, own: Endpoint, port: int,
                  server: Optional[str]) -> list[object]:
        adapter = own["device"] + chr(ord("a") + own["port"] - 1)
        test = ["T", "-s", server, "-i", 10, "-V", *self._OPERATIONS.split()] if server else ["S"]
        return ["-D", adapter, "-n", port, "-T", *test]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        if not any(line.startswith("Validated ") for line in output):
            raise perftest.OutputError("no data was validated")
        return 1


class Nfs(Check):
    """A file is written to a scratch export, and read back past the client's cache."""
    name = service = "nfs"
    title = "NFS"
    program = "mount.nfs"
    next_step = ("check that rpcbind and rpc.mountd run on the NFS server and that no firewall "
                 "blocks them; look for errors in its /proc/fs/svcrdma, and in dmesg on both nodes")
    # In a mount namespace of its own, so that the mount ends with it.
    _SCRIPT = ('mount -nt nfs -o "$0" "$1" /tmp; grep " /tmp nfs" /proc/self/mounts; '
               "head -c 3000001 /dev/urandom | tee /tmp/data | sha256sum; "
               "dd if=/tmp/data iflag=direct bs=1M status=none | sha256sum; umount -n /tmp")

    def excuse(self, node: Node, among: Sequence[Node]) -> str:
        if any(each["nfs"] for each in among):
            return node["no_nfs"]
        return "no NFS server listens on RDMA"

    def argv(self, server: Node, path: str) -> list[str]:
        assert server["nfs"] and server["endpoint"]
        nfs = server["nfs"]
        options = f"vers={nfs['version']},proto=rdma,port={nfs['port']},nolock,soft,retry=0"
        return ["unshare", "--mount", "sh", "-ec", self._SCRIPT, options,
                f"{server['endpoint']['address']}:{path}"]

    def measure(self, settings: Settings, output: Sequence[str]) -> float:
        if not any(re.search(r",proto=rdma\b", line) for line in output):
            raise perftest.OutputError("the mount does not use RDMA")
        digests = [line for line in output if re.fullmatch(r"[0-9a-f]{64}  -", line)]
        if len(digests) != 2 or digests[0] != digests[1]:
            raise perftest.OutputError("what was read is not what was written")
        return 1


# A check's place here is the offset of its port from accept_listen_port.
PROGRAMS = [Rping(), Bandwidth(), Latency(), RdsPing(), RdsLargeMessage(), BidirectionalStall(),
            IbPath(), IbPing(), ResponseLoop(), Dapl()]
NFS = Nfs()
CHECKS: dict[str, Check] = {check.name: check for check in (*PROGRAMS, NFS)}
RDS_PROGRAMS = {check.program for check in PROGRAMS if check.service == "rds"}
INFINIBAND_PROGRAMS = {check.program for check in PROGRAMS if check.service == "infiniband"}

PACKAGES = {
    "rping": "rdmacm-utils (librdmacm-utils on RHEL)",
    "ib_write_bw": "perftest",
    "ib_send_lat": "perftest",
    "rds-ping": "weft-rds-tools",
    "rds-stress": "weft-rds-tools",
    "rdma": "iproute2 (iproute on RHEL)",
}


def programs(names: Sequence[str]) -> list[str]:
    """What a node needs for these checks. rdma tells when an RDMA CM server listens."""
    return sorted({CHECKS[name].program for name in names}
                  | {"rdma" for check in PROGRAMS
                     if check.name in names and check.transport in ("rdma_cm", "kdapl")})


def applicable(names: Sequence[str], *nodes: Node) -> list[str]:
    """Those of the checks that none of the nodes skips."""
    return [name for name in names if not any(CHECKS[name].excuse(node, nodes) for node in nodes)]


def commands(node: Node, peer: Optional[Node], side: str,
             names: Sequence[str]) -> list[dict[str, Any]]:
    """What a node runs as this side of a pair: nothing, unless both nodes are fit."""
    if side == "idle" or not peer or not node["endpoint"] or not peer["endpoint"]:
        return []
    # Both sides must agree on sizes and ports, so the server's settings hold.
    settings = (node if side == "server" else peer)["settings"]
    assert settings
    server = peer if side == "client" else None
    names = applicable(names, node, peer)
    return [{
        "check": check.name,
        "argv": [check.program, *map(str, check.command(settings, node, port, server))],
        "timeout": check.timeout(settings),
        "transport": check.transport,
        "port": port,
        "heartbeat": check.heartbeat,
    } for port, check in enumerate(PROGRAMS, settings["listen_port"])
        if check.name in names and (server or check.has_server)]


def nfs_is_due(node: Node, peer: Optional[Node], names: Sequence[str], ran: TaskResult) -> bool:
    """Not after one of the pair's programs has failed."""
    return bool(peer and node["endpoint"] and peer["endpoint"]
                and NFS.name in applicable(names, node, peer)
                and all(run["rc"] == 0 for run in ran.get("runs", [])))


def nfs_commands(node: Node, server: Node, path: str) -> list[dict[str, Any]]:
    assert node["settings"]
    return [{"check": NFS.name, "argv": NFS.argv(server, path),
             "timeout": NFS.timeout(node["settings"])}]
