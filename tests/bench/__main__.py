# SPDX-License-Identifier: GPL-2.0-only
"""The command line. Exits with 1 if a target is missed, and with 2 if it could not measure."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from lab import LabError, host, kernels

from . import accept, dapl, ib, inventory, loss, native, nfs, profile, rds, rxe, scale
from .programs import OutputError
from .report import Report, as_json, render

BENCHMARKS = {"rxe": rxe, "loss": loss, "scale": scale, "rds": rds, "nfs": nfs, "ib": ib,
              "dapl": dapl, "accept": accept, "profile": profile, "native": native}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="build.sh bench", description="Measure Weft beside inbox, in the same guests.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"a benchmark: {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--rounds", type=positive, default=5,
                        help="measurements of each row on each stack (default: %(default)s)")
    parser.add_argument("--seconds", type=positive, default=3,
                        help="length of a bandwidth measurement (default: %(default)s)")
    parser.add_argument("--row", action="append", dest="rows", metavar="ROW",
                        choices=[row.name for each in BENCHMARKS.values() for row in each.ROWS],
                        help="measure only this row, and others given so: %(choices)s")
    parser.add_argument("--kernel", default=kernels.DEFAULT,
                        help="the guests' kernel (default: %(default)s)")
    parser.add_argument("--out", type=Path, default=host.TREE / "dist/bench", metavar="DIR",
                        help="where results.json and bandwidth.png go (default: dist/bench)")
    own = parser.add_argument_group("on your own machines, in place of guests")
    own.add_argument("--inventory", type=Path, metavar="FILE",
                     help="run the benchmark rxe on the two hosts of this Ansible inventory")
    own.add_argument("--hosts", nargs=2, metavar=("SERVER", "CLIENT"),
                     help="which two, if it has more")
    own.add_argument("--yes", action="store_true", help="swap their modules without asking")

    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    if not arguments.inventory and (arguments.hosts or arguments.yes):
        parser.error("--hosts and --yes go with --inventory")
    if arguments.inventory and set(arguments.names) - {"rxe"}:
        parser.error("only the benchmark rxe runs on an inventory")
    known = {row.name for rows in offered(arguments).values() for row in rows}
    for row in arguments.rows or []:
        if row not in known:
            parser.error(f"the row {row!r} " + ("runs only in the lab" if arguments.inventory else
                                                "belongs to another benchmark; leave out the NAME"))
    return arguments


def offered(arguments: argparse.Namespace) -> dict[str, list[Any]]:
    """The rows of each benchmark that was asked for."""
    if arguments.inventory:
        return {"rxe": inventory.ROWS}
    return {name: BENCHMARKS[name].ROWS for name in arguments.names or BENCHMARKS}


def measure(arguments: argparse.Namespace, name: str, rows: list[Any]) -> Report:
    if arguments.inventory:
        return inventory.run(arguments.inventory, arguments.hosts, not arguments.yes, rows,
                             arguments.rounds, arguments.seconds)
    report: Report = BENCHMARKS[name].run(rows, arguments.kernel, arguments.rounds,
                                          arguments.seconds)
    return report


def main() -> int:
    arguments = parse_arguments()
    results, picture = arguments.out / "results.json", arguments.out / "bandwidth.png"
    reports: dict[str, Report] = {}
    try:
        host.install_dependencies("tests/bench")
        from . import chart  # It needs what was just installed.
        arguments.out.mkdir(parents=True, exist_ok=True)

        for name, rows in offered(arguments).items():
            if rows := [row for row in rows if not arguments.rows or row.name in arguments.rows]:
                report = reports[name] = measure(arguments, name, rows)
                print(render(report), end="\n\n", flush=True)
                # After each, so that a failure loses nothing.
                results.write_text(json.dumps(as_json(reports, host.version()), indent=2) + "\n")
                if report.curves:
                    chart.draw(report, picture)
                    print(f"The chart is {picture}")
    except (LabError, OutputError, OSError) as error:
        print(f"bench: {error}", *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
        return 2

    print(f"The figures are in {results}")
    missed = [name for report in reports.values() for name in report.missed]
    if missed:
        print(f"bench: missed the target of {', '.join(missed)}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
