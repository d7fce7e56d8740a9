# SPDX-License-Identifier: GPL-2.0-only
"""Every linter, on every file of its language."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from lab import cache, host, kernels
from lab.host import TREE

# Debian ships checkpatch only in the kernel's source.
UNPACK_CHECKPATCH = f"""
apt-get -o APT::Sandbox::User=root download linux-source-{kernels.DEFAULT}
dpkg-deb --fsys-tarfile linux-source-*.deb | tar -xO --wildcards '*/linux-source-*.tar.xz' |
    xz -dT0 | tar -x -C /opt --strip-components=2 --wildcards --no-wildcards-match-slash \\
    '*/scripts/checkpatch.pl' '*/scripts/spelling.txt' '*/scripts/const_structs.checkpatch'
"""

# Advice to use what only the kernel has, or to avoid what libc and a test's assertions call for.
KERNEL_ONLY_ADVICE = ("MACRO_WITH_FLOW_CONTROL,PREFER_DEFINED_ATTRIBUTE_MACRO,"
                      "STATIC_CONST_CHAR_ARRAY,STRCPY,VOLATILE")

STRICT = ["--keep-going", "WERROR=1", "CHECK_FLAGS=C=2 W=1 CF=-Wsparse-error"]


def lint(*argv, cwd=TREE, **env):
    done = subprocess.run(argv, cwd=cwd, env=os.environ | env, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        pytest.fail(done.stdout, pytrace=False)


@pytest.fixture(scope="module")
def files():
    """The tree's files, committed or not, by their relative paths."""
    listing = subprocess.check_output(
        ["git", "-c", f"safe.directory={TREE}", "ls-files", "-z", "--cached", "--others",
         "--exclude-standard"], cwd=TREE, text=True)
    return [Path(name) for name in listing.split("\0") if (TREE / name).is_file()]


def head(path):
    return (TREE / path).read_bytes()[:256].decode(errors="replace")


@pytest.fixture(scope="module")
def c_files(files):
    return [path for path in files if path.suffix in (".c", ".h")]


@pytest.fixture(scope="module")
def python_files(files):
    return [path for path in files if path.suffix == ".py"]


@pytest.fixture(scope="module")
def shell_files(files):
    marker = re.compile(r"\A#!.*\b(ba)?sh\b|^# shellcheck shell=", re.MULTILINE)
    return [path for path in files if marker.search(head(path))]


@pytest.fixture(scope="module")
def checkers():
    return kernels.get(kernels.DEFAULT).image.install(
        "checkers", ["perl", "sparse", "xz-utils"], UNPACK_CHECKPATCH,
        doing="installing sparse and checkpatch")


def test_spdx(c_files, python_files, shell_files):
    unmarked = [str(path) for path in c_files + python_files + shell_files
                if head(path) and "SPDX-License-Identifier: GPL-2.0-only" not in head(path)]
    assert not unmarked


def test_clang_format(c_files):
    lint("clang-format", "--dry-run", "--Werror", *c_files)


def is_for_the_kernel_only(path):
    """plain.h gives programs the macros that checkpatch's advice takes for granted."""
    return path.parts[0] == "kernel" and path.name != "plain.h"


@pytest.mark.parametrize("where", ["kernel", "elsewhere"])
def test_checkpatch(c_files, checkers, where):
    paths = [str(path) for path in c_files if is_for_the_kernel_only(path) == (where == "kernel")]
    ignore = "" if where == "kernel" else f"--ignore {KERNEL_ONLY_ADVICE}"
    result = checkers.run(
        f"cd tree; printf '%s\\0' {shlex.join(paths)} | xargs -0 -n 8 -P $(nproc) "
        f"perl /opt/checkpatch.pl --file {ignore}",
        mounts={"tree": TREE}, check=False)
    if result.returncode != 0:
        pytest.fail(result.output, pytrace=False)


def test_sparse(checkers, tmp_path):
    kernels.get(kernels.DEFAULT).build_modules(tmp_path, image=checkers, variables=STRICT)
    assert list(tmp_path.glob("*.ko"))


@pytest.mark.full
@pytest.mark.parametrize("debian, gnu, elf", [("arm64", "aarch64", "little endian.*AArch64"),
                                              ("s390x", "s390x", "big endian.*S/390")],
                         ids=["arm64", "s390x"])
def test_other_architectures(checkers, tmp_path, debian, gnu, elf):
    """Under sparse too. The headers are Debian 12's own, since its 6.12 has no s390x."""
    image = checkers.install(f"cross-{debian}", [f"gcc-{gnu}-linux-gnu"], f"""
        dpkg --add-architecture {debian}
        apt-get -q update
        needs() {{
            apt-cache depends "$1:{debian}" | grep -oP 'Depends: <?\\Klinux-[hk][^:>]+'
        }}
        headers=$(needs linux-headers-{debian})
        apt-get -qy install $(needs "$headers")
        apt-get -o APT::Sandbox::User=root download "$headers:{debian}"
        dpkg-deb --fsys-tarfile *.deb | tar -xC / ./usr/src
        ln -s "$headers" /usr/src/cross""")
    kernels.get(kernels.DEFAULT).build_modules(tmp_path, image=image, variables=[
        *STRICT, "KDIR=/usr/src/cross", f"CROSS_COMPILE={gnu}-linux-gnu-"])
    assert re.search(elf, host.run(["readelf", "-h", tmp_path / "rdma_rxe.ko"]), re.DOTALL)


@pytest.mark.full
def test_no_compiler_warning(kernel, tmp_path):
    """For the default kernel, test_sparse has shown this already."""
    kernels.get(kernel).build_modules(tmp_path, variables=["WERROR=1"])
    assert list(tmp_path.glob("*.ko"))


def test_shellcheck(shell_files):
    lint("shellcheck", "--external-sources", *shell_files)


def test_flake8(python_files):
    lint("/usr/bin/flake8", *python_files)


def test_mypy():
    lint("/usr/bin/mypy", "--strict", "--cache-dir", cache.ROOT / "mypy/tests", "lab", "bench",
         cwd=TREE / "tests", PYTHONPATH="")


def test_mypy_on_ansible_plugins():
    lint("/usr/bin/mypy", "--cache-dir", cache.ROOT / "mypy/ansible", cwd=TREE / "ansible")


def test_ansible_lint(tmp_path):
    env = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path), "LC_ALL": "C.UTF-8"}
    lint("ansible-galaxy", "collection", "install", "-p", tmp_path, TREE / "ansible", **env)
    lint("ansible-lint", cwd=TREE / "ansible", **env)
