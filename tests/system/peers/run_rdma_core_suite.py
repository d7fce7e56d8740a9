# SPDX-License-Identifier: GPL-2.0-only
"""In a guest: run rdma-core's own suite, and print a line of JSON for each test.

Usage: run_rdma_core_suite.py --dev DEVICE --gid INDEX
"""

import gzip
import importlib
import json
import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

SHIPPED = Path("/usr/share/doc/rdma-core/tests")

# These test one vendor's adapters. They are most of the suite's source, and slow to import.
VENDORS = ("test_cuda", "test_efa", "test_mlx5")


def announce(test: unittest.TestCase, outcome: str, details: str) -> None:
    print("\nverdict", json.dumps([test.id().removeprefix("tests."), outcome, details]), flush=True)


class Verdicts(unittest.TestResult):
    """A test passes only if it says so: not with a failed or skipped part."""

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.outcome = "failed"
        self.details: list[str] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.outcome = "passed"

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.outcome, self.details = "skipped", [reason]

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        if faults := [text for _, text in self.errors + self.failures]:
            self.outcome, self.details = "failed", faults
        announce(test, self.outcome, "\n".join(self.details))


def run_alone(test: unittest.TestCase) -> None:
    """pyverbs can crash, on either stack, when it collects what an earlier test left."""
    if not (child := os.fork()):
        unittest.TestSuite([test]).run(Verdicts())
        os._exit(0)
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        announce(test, "failed", f"its process ended with {status}")


def unpack(package: Path) -> None:
    shutil.copytree(SHIPPED, package)
    for packed in package.glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    (package / "__init__.py").write_text("")
    sys.path[:0] = [str(package.parent), str(package)]


def name_the_netdev() -> None:
    """The suite looks for a PCI device's netdev, and without one skips its tests of rdma_cm."""
    case = importlib.import_module("tests.base").RDMATestCase

    def get_ip_mac(self, device, port, index):
        netdev = Path("/sys/class/infiniband", device, "parent").read_text().strip()
        self.args.append([device, port, index, *self.get_ip_mac_address(netdev)])

    case._get_ip_mac = get_ip_mac


def main() -> None:
    package = Path(tempfile.mkdtemp(), "tests")
    unpack(package)
    importlib.import_module("args_parser").parser.parse_args()
    name_the_netdev()
    for source in sorted(package.glob("test_*.py")):
        if not source.name.startswith(VENDORS):
            module = importlib.import_module(f"tests.{source.stem}")
            for case in unittest.defaultTestLoader.loadTestsFromModule(module):
                for test in case:
                    run_alone(test)


if __name__ == "__main__":
    main()
