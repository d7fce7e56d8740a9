# SPDX-License-Identifier: GPL-2.0-only
"""The programs, built against the C libraries of RHEL, which conda-forge packages."""

import re

import pytest
from packaging_support import conda_forge

from lab import host

HEADERS = "jansson.h jansson_config.h libkmod.h libmnl zconf.h zlib.h".split()

# The newest symbol versions of RHEL 7's kmod 20, libmnl 1.0.3 and zlib 1.2.7.
NEWEST = {"LIBKMOD": (6,), "LIBMNL": (1, 1), "ZLIB": (1, 2, 7, 1)}

# Jansson has no such versions. These are all in its 2.10, which RHEL 7 has.
JANSSON = set("""json_array json_array_append_new json_array_get json_array_size json_delete
    json_dumpf json_object_get json_string json_string_value json_vpack_ex""".split())


@pytest.mark.full
@pytest.mark.parametrize("glibc", ["2.17", "2.28", "2.34"], ids=["el7", "el8", "el9"])
def test_the_programs_need_nothing_newer(glibc, tmp_path):
    root = conda_forge(f"sysroot_linux-64={glibc}") / "x86_64-conda-linux-gnu/sysroot"
    build = tmp_path / "build"
    for name in HEADERS:
        (tmp_path / name).symlink_to(f"/usr/include/{name}")
    host.run(["env", f"CFLAGS=--sysroot={root} -idirafter {tmp_path}",
              f"LDFLAGS=--sysroot={root} -B{root}/usr/lib64 -L{root}/usr/lib64 "
              "-Wl,--allow-shlib-undefined",
              "meson", "setup", "--werror", "-Dtests=disabled", build, host.TREE / "userspace"])
    host.run(["meson", "install", "-C", build, "--destdir", tmp_path / "root"])

    symbols = host.run(["nm", "-Du", *tmp_path.glob("root/usr/local/*bin/*")])
    newest = NEWEST | {"GLIBC": tuple(map(int, glibc.split(".")))}
    versions = set(re.findall(r"@([A-Z]+)_([\d.]+)", symbols))
    assert {"GLIBC", "LIBKMOD", "LIBMNL"} <= {library for library, _ in versions}
    for library, version in versions:
        assert tuple(map(int, version.split("."))) <= newest[library], library
    assert set(re.findall(r"json_\w+", symbols)) == JANSSON
