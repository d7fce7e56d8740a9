# SPDX-License-Identifier: GPL-2.0-only
"""libFuzzer on our parsers.

A target starts from its NAME.corpus: what longer runs have found, an input to a line in base64.
A run with WEFT_FUZZ_SECONDS adds the inputs that take a new branch.
"""

import os
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
TREE = HERE.parents[1]

AGENTS = ["kernel/mad/performance.c", "kernel/mad/port.c", "kernel/mad/subnet.c"]
TRANSPORT = ["kernel/rxe/wire.c", "userspace/weft-switchd/crc.c"]
SWITCH = [*(f"userspace/weft-switchd/{name}.c" for name in
            "agents cable directed fabric forward peer rate tables topology".split()),
          "userspace/lib/inet.c", "userspace/lib/util.c", "kernel/rxe/softib_wire.c", *AGENTS,
          *TRANSPORT]
CONF = [*(f"userspace/openibd/{name}.c" for name in ["conf", "keys", "stack"]),
        "userspace/lib/inet.c"]
INCLUDES = ["kernel", "userspace/lib", "userspace/openibd", "userspace/weft-switchd"]

# What each drives, and its runs in a second or two.
TARGETS = {
    "kdapltest/wire.c": (["kernel/dapl/test/wire.c"], 100_000),
    "mad/agents.c": (AGENTS, 20_000),
    "openibd/conf.c": (CONF, 20_000),
    "rds/wire.c": (["kernel/rds/wire.c"], 100_000),
    "rxe/infiniband.c": (["kernel/rxe/softib_wire.c", *TRANSPORT], 100_000),
    "rxe/roce.c": (["kernel/rxe/icrc.c", *TRANSPORT], 100_000),
    "svcrdma/wire.c": (["kernel/svcrdma/wire.c"], 200_000),
    "switchd/packets.c": (SWITCH, 5_000),
    "switchd/topology.c": (SWITCH, 20_000),
}

# An input can be longer than the longest packet.
OPTIONS = ["-seed=1", "-max_len=8192", "-len_control=20", "-close_fd_mask=2"]


def unpack(corpus, folder):
    folder.mkdir()
    for number, line in enumerate(corpus.read_bytes().split()):
        (folder / str(number)).write_bytes(b64decode(line))


def pack(folder, corpus):
    corpus.write_bytes(b"".join(sorted(b64encode(path.read_bytes()) + b"\n"
                                       for path in folder.iterdir())))


@pytest.mark.parametrize("length", [1, pytest.param(25, marks=pytest.mark.full)])
@pytest.mark.parametrize("target",
                         sorted(str(path.relative_to(HERE)) for path in HERE.glob("*/*.c")))
def test_fuzz(target, length, tmp_path):
    """A failure prints the input, and leaves it in the test's folder."""
    def fuzz(*arguments):
        subprocess.run(["./fuzzer", *OPTIONS, *arguments], cwd=tmp_path, check=True)

    sources, runs = TARGETS[target]
    subprocess.run(["clang", "-g", "-O1", "-Wall", "-Werror", "-fsanitize=fuzzer,address,undefined",
                    "-fno-sanitize-recover=all", "-D_GNU_SOURCE",
                    *(f"-I{folder}" for folder in INCLUDES), "-o", tmp_path / "fuzzer",
                    HERE / target, *sources, "-lz"], cwd=TREE, check=True)
    corpus = (HERE / target).with_suffix(".corpus")
    unpack(corpus, tmp_path / "found")
    seconds = os.environ.get("WEFT_FUZZ_SECONDS")
    fuzz(f"-max_total_time={int(seconds)}" if seconds else f"-runs={runs * length}",
         "-use_value_profile=1", "found")
    if seconds:
        # No input is dropped: one that takes no branch of its own may still probe a bound.
        unpack(corpus, tmp_path / "kept")
        fuzz("-merge=1", "-use_counters=0", "kept", "found")
        pack(tmp_path / "kept", corpus)
