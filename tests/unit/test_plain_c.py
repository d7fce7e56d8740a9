# SPDX-License-Identifier: GPL-2.0-only
"""The modules' wire code, built natively under ASan and UBSan."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
KERNEL = HERE.parents[1] / "kernel"
TESTS = sorted(test.relative_to(HERE) for test in HERE.rglob("test_*.c")
               if (KERNEL / test.parent.relative_to(HERE)).exists())


@pytest.mark.parametrize("test", TESTS, ids=str)
def test_cmocka(test, tmp_path):
    source = KERNEL / test.with_name(test.name.removeprefix("test_"))
    program = tmp_path / test.stem
    subprocess.run(["gcc", "-g", "-O1", "-Wall", "-Werror", "-fsanitize=address,undefined",
                    "-fno-sanitize-recover=all", "-I", KERNEL, "-I", HERE, "-o", program,
                    HERE / test, *([source] if source.exists() else []), "-lcmocka"], check=True)
    subprocess.run([program], check=True)
