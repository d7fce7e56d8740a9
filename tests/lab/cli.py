# SPDX-License-Identifier: GPL-2.0-only
"""The commands of build.sh that need the lab."""

import argparse
import signal
import sys
from pathlib import Path
from typing import cast

from . import demo, host, kernels, playground
from .cluster import Lab
from .endpoint import STACKS, Stack
from .errors import LabError
from .node import NodeSpec

INTERRUPTED = 130


def _up(args: argparse.Namespace) -> None:
    if args.node and args.nodes is not None:
        raise LabError("--nodes and --node both say how many nodes there are; give one of them")
    specs = []
    for text in args.node or [""] * (2 if args.nodes is None else args.nodes):
        kernel, _, stack = text.partition(":")
        specs.append(NodeSpec(kernel or args.kernel, cast(Stack, stack or args.stack), args.cpus,
                              args.memory))
    if args.topology and not args.topology.is_file():
        raise LabError(f"there is no file {args.topology}")
    playground.up(args.name, Lab(specs, boot=args.boot, debug=not args.no_debug),
                  args.infiniband or bool(args.topology), args.topology)


def _modules(args: argparse.Namespace) -> None:
    host.install_dependencies("tests/lab")
    kernel = kernels.get(args.kernel)
    with host.step(f"building modules for {kernel.release}"):
        print(kernel.build_modules(args.out, args.source, args.variables), end="")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./build.sh")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    commands.add_parser("demo", description="Install Weft on two guests, and accept the fabric.",
                        ).set_defaults(run=lambda args: demo.run())

    modules = commands.add_parser("modules", description="Build modules for a kernel of the lab.")
    modules.set_defaults(run=_modules)
    modules.add_argument("--kernel", required=True, choices=kernels.NAMES)
    modules.add_argument("--out", required=True, type=Path, help="where to leave the modules")
    modules.add_argument("--source", type=Path, default=kernels.SOURCE,
                         help="a folder to build in place of kernel/")
    modules.add_argument("variables", nargs="*", metavar="NAME=VALUE", help="for make")

    named = argparse.ArgumentParser(add_help=False)
    named.add_argument("--name", default=playground.DEFAULT_NAME,
                       help="tells labs that run at once apart")
    actions = commands.add_parser("lab").add_subparsers(required=True, metavar="up|ssh|down")

    up = actions.add_parser("up", parents=[named], help="boot a cluster, and leave it running")
    up.set_defaults(run=_up)
    up.add_argument("--nodes", type=int, help="how many (default: 2)")
    up.add_argument("--kernel", choices=kernels.NAMES, default=kernels.DEFAULT)
    up.add_argument("--kernel-dir", dest="kernel", type=kernels.of_tree, metavar="DIR",
                    help="boot the kernel that was built in DIR")
    up.add_argument("--stack", choices=STACKS, default="weft")
    up.add_argument("--node", action="append", metavar="KERNEL[:STACK]",
                    help="describe one node; repeat it for each")
    up.add_argument("--cpus", type=int, default=NodeSpec.cpus, help="of each node")
    up.add_argument("--memory", type=int, default=NodeSpec.memory, help="of each node, in MiB")
    up.add_argument("--boot", choices=["quick", "system"], default="quick",
                    help="system installs the packages, and starts systemd")
    up.add_argument("--no-debug", action="store_true", help="boot without slub_debug, for speed")
    up.add_argument("--infiniband", action="store_true",
                    help="add a soft InfiniBand fabric, with opensm on node1 and IPoIB")
    up.add_argument("--topology", type=Path, metavar="FILE",
                    help="the same, in the shape that ibnetdiscover wrote to FILE")

    ssh = actions.add_parser("ssh", parents=[named], help="log in to a node, or run a command")
    ssh.set_defaults(run=lambda args: playground.ssh(args.name, args.node, args.command))
    ssh.add_argument("node", help="node1, node2, ..., or host for the lab's own namespace")
    ssh.add_argument("command", nargs=argparse.REMAINDER)

    down = actions.add_parser("down", parents=[named], help="end a cluster")
    down.set_defaults(run=lambda args: playground.down(args.name))
    return parser


def main() -> int:
    args = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        host.require_root()
        args.run(args)
    except LabError as error:
        print(f"weft: {error}", *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("weft: interrupted", file=sys.stderr)
        return INTERRUPTED
    return 0
