# SPDX-License-Identifier: GPL-2.0-only
"""One of a user's own machines: reaching it by ssh, swapping its rdma_rxe, and putting it back."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from lab import Endpoint, Job, LabError, Stack, process
from lab.job import Command, as_script

# The way back is kept on the machine, where it outlives us and keeps a second run out.
RESTORE = "/run/weft-bench.restore"

# Without a terminal, a command would go on after ssh has. This kills it when its input ends.
TETHER = """
PATH=$PATH:/usr/sbin:/sbin LC_ALL=C setsid bash -c "$0" </dev/null &
job=$!
{ read -r _; kill -KILL -- -$job; } <&0 &>/dev/null &
wait $job
status=$?
kill $!
exit $status
"""

# DKMS leaves inbox's module where it was, or moves it aside.
FIND_INBOX = """
shopt -s nullglob
found=(/lib/modules/$(uname -r)/kernel/drivers/infiniband/sw/rxe/rdma_rxe.ko*
       /var/lib/dkms/weft/original_module/$(uname -r)/*/rdma_rxe.ko*)
printf %s "${found[0]}"
"""

PARAMETERS = """
for file in $(find /sys/module/rdma_rxe/ -path '*/parameters/*' -perm -u=r ! -name add); do
    echo "${file##*/}=$(<$file)"
done
"""

# A program that was killed just now may need a moment to let go.
UNLOAD = """
set -e
for device in /sys/class/infiniband/*; do
    [ ! -e "$device/parent" ] || rdma link delete "${device##*/}"
done
for try in {1..30}; do
    [ ! -d /sys/module/rdma_rxe ] || rmmod rdma_rxe || sleep 1
done
[ ! -d /sys/module/rdma_rxe ]
"""

NEEDED = {"ib_write_bw": "perftest", "iperf3": "iperf3", "rdma": "iproute2", "openibd": "weft"}


def ssh_command(name: str, variables: Mapping[str, Any]) -> list[str]:
    """What Ansible would run, for the variables that docs/performance.md lists."""
    def get(key: str) -> str:
        value = str(variables.get(f"ansible_{key}", ""))
        if "{{" in value:
            raise LabError(f"{name}: ansible_{key} is a template; give it a plain value")
        return value

    argv = ["ssh", "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=60",
            *shlex.split(get("ssh_common_args")), *shlex.split(get("ssh_extra_args"))]
    for option, key in ("-l", "user"), ("-p", "port"), ("-i", "ssh_private_key_file"):
        argv += [option, get(key)] if get(key) else []
    return [*argv, "--", get("host") or name]


class Machine(Endpoint):
    """Making one only looks at the machine, and refuses it unless all can be put back."""

    def __init__(self, name: str, variables: Mapping[str, Any]) -> None:
        self.name = name
        self.stack = None
        self._ssh = ssh_command(name, variables)
        self._jobs: list[Job] = []
        self._sudo: list[str] = []
        if self.run("id -u").stdout.strip() != "0":
            self._sudo = ["sudo", "--non-interactive"]
        self.release = self.run("uname -r").stdout.strip()

        self._check_installed()
        self._check_unused()
        status = json.loads(self.run("openibd --json status", check=False).stdout)
        modules = {module["name"]: module for module in status["modules"]}
        links = [link for link in status["links"] if link["state"] != "missing"]
        self._check_restorable(modules, links)
        self._find_address(str(variables.get("weft_bench_netdev", links[0]["netdev"])))
        self._way_back = self._script(modules["rdma_rxe"]["origin"], links,
                                      self.run(PARAMETERS).stdout.split())

    def spawn(self, command: Command) -> Job:
        script = as_script(command)
        remote = shlex.join([*self._sudo, "bash", "-c", TETHER, script])
        self._jobs = [*(job for job in self._jobs if job.running),
                      process.start(self.name, script, [*self._ssh, remote], lifeline=True)]
        return self._jobs[-1]

    def _refusal(self, why: str) -> LabError:
        return LabError(f"{self.name}: {why}")

    def _check_installed(self) -> None:
        for program, package in NEEDED.items():
            if self.run(f"command -v {program}", check=False).returncode:
                raise self._refusal(f"it has no {program}; install {package}")
        if "weft" not in self.run("modinfo --field=version rdma_rxe", check=False).stdout:
            raise self._refusal(f"Weft has no rdma_rxe for {self.release}; run weft-doctor")
        self._inbox = self.run(FIND_INBOX).stdout
        if not self._inbox:
            raise self._refusal(f"{self.release} has no rdma_rxe of its own to compare with")
        if not self.run(f"[ -e {RESTORE} ]", check=False).returncode:
            raise self._refusal(f"another benchmark has it; if that has ended, run "
                                f"\"bash {RESTORE}\" there")

    def _check_unused(self) -> None:
        answer = self.run("openibd --dry-run stop", check=False)
        if answer.returncode:
            raise self._refusal(f"the stack cannot be stopped:\n{answer.stderr.rstrip()}")

    def _check_restorable(self, modules: Mapping[str, Any], links: list[Any]) -> None:
        if not links:
            raise self._refusal("it has no Soft-RoCE link; set RXE_NETDEVS, and start openibd")
        if modules["rdma_rxe"]["origin"] == "weft" and modules["rdma_rxe"]["restart_loads"]:
            raise self._refusal("the loaded rdma_rxe is no longer installed; restart openibd")
        if modules.get("rds_rdma", {}).get("origin") == "inbox":
            raise self._refusal("inbox's rds_rdma is loaded, which can hang when a link goes")
        for link in links:
            if link["type"] != "roce":
                raise self._refusal(f"{link['name']} is a soft InfiniBand link, whose IPoIB "
                                    "settings would be lost; delete it first")
            if self.run(["ip", "link", "show", "dev", link["netdev"]], check=False).returncode:
                raise self._refusal(f"{link['name']} is in another network namespace")

    def _find_address(self, netdev: str) -> None:
        answer = self.run(["ip", "-4", "-json", "address", "show", "dev", netdev], check=False)
        found = json.loads(answer.stdout or "[]")
        if not found:
            raise self._refusal(f"{netdev} has no IPv4 address; name another interface in "
                                "weft_bench_netdev")
        self.netdev, self.mtu = netdev, found[0]["mtu"]
        self.addr = found[0]["addr_info"][0]["local"]

    def _script(self, stack: Stack, links: list[Any], parameters: list[str]) -> str:
        if stack == "weft":
            load = shlex.join(["modprobe", "rdma_rxe", *parameters])
        else:
            path = shlex.quote(self._inbox)
            load = (f"modprobe -a $(modinfo --field=depends {path} | tr , ' ')\n"
                    + shlex.join(["insmod", self._inbox, *parameters]))
        return "\n".join([UNLOAD, load, *(shlex.join(
            ["rdma", "link", "add", link["name"], "type", "rxe", "netdev", link["netdev"]])
            for link in links)])

    def claim(self) -> None:
        """From here on the machine is ours, until restore(). The user may have been slow."""
        self._check_unused()
        self.run(f"set -o noclobber; printf '%s\\n' {shlex.quote(self._way_back)} "
                 f"'rm {RESTORE}' >{RESTORE}")

    def use_stack(self, stack: Stack) -> None:
        self._check_unused()
        self.stack = stack
        self.run(self._script(stack, [{"name": "rxe0", "netdev": self.netdev}], []))
        loaded = self.run("cat /sys/module/rdma_rxe/version", check=False).stdout
        if ("weft" in loaded) != (stack == "weft"):
            raise self._refusal(f"something else loaded an rdma_rxe in place of {stack}'s")

    def restore(self) -> None:
        for job in self._jobs:
            job.kill()
        try:
            self.run(f"bash {RESTORE}" if self.stack else f"rm {RESTORE}")
        except LabError as error:
            raise self._refusal(f"it is not as it was; run \"bash {RESTORE}\" there. "
                                f"{error}") from error
