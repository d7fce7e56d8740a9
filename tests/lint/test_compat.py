# SPDX-License-Identifier: GPL-2.0-only
"""The modules read as if written for the newest kernel alone."""

import re

import pytest

from lab.kernels import SOURCE

COMPAT = SOURCE / "compat"
VERSION_TESTS = re.compile(
    r"LINUX_VERSION|KERNEL_VERSION|RHEL_(RELEASE|MAJOR|MINOR)|UBUNTU_RELEASE|SUSE_VERSION|"
    r"UTS_RELEASE|linux/version\.h|\$[({](VERSION|PATCHLEVEL|SUBLEVEL|KERNEL(VERSION|RELEASE))\b")
ANSWER = re.compile(r"\bHAVE_(\w+)")


@pytest.fixture(scope="module")
def sources():
    return {path: path.read_text() for path in SOURCE.rglob("*")
            if path.suffix in (".c", ".h") or path.name in ("Kbuild", "Makefile")}


def test_nothing_tests_a_version(sources):
    assert not [path for path, text in sources.items() if VERSION_TESTS.search(text)]


def test_answers_stay_in_compat(sources):
    allowed = {folder / "compat.c" for folder in SOURCE.iterdir()}
    assert not [path for path, text in sources.items()
                if ANSWER.search(text) and path not in allowed and COMPAT not in path.parents]


def test_each_probe_is_used_and_each_answer_has_a_probe(sources):
    probes = {path.stem for path in COMPAT.glob("probes/*.c") if not path.name.startswith("must_")}
    assert probes == {name.lower() for text in sources.values() for name in ANSWER.findall(text)}


def test_each_probe_says_what_changed():
    assert not [path for path in COMPAT.glob("probes/*.c")
                if not re.fullmatch(r"/\* \w.*\. \*/", path.read_text().splitlines()[1])]
