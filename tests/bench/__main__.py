# SPDX-License-Identifier: GPL-2.0-only
"""The command line. Exits with 1 if a target is missed, and with 2 if it could not measure."""

import argparse
import sys

from lab import LabError, kernels

from . import accept, dapl, ib, loss, nfs, rds, rxe, scale
from .programs import OutputError
from .report import render

BENCHMARKS = {"rxe": rxe, "loss": loss, "scale": scale, "rds": rds, "nfs": nfs, "ib": ib,
              "dapl": dapl, "accept": accept}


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
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    known = {row.name for name in arguments.names or BENCHMARKS for row in BENCHMARKS[name].ROWS}
    for row in arguments.rows or []:
        if row not in known:
            parser.error(f"the row {row!r} belongs to another benchmark; leave out the NAME")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    missed = []
    for name in arguments.names or BENCHMARKS:
        benchmark = BENCHMARKS[name]
        rows = [row for row in benchmark.ROWS if not arguments.rows or row.name in arguments.rows]
        if not rows:
            continue
        try:
            report = benchmark.run(rows, arguments.kernel, arguments.rounds, arguments.seconds)
        except (LabError, OutputError) as error:
            print(f"bench: {name}: {error}", file=sys.stderr)
            return 2
        print(render(report))
        missed += report.missed
    if missed:
        print(f"bench: missed the target of {', '.join(missed)}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
