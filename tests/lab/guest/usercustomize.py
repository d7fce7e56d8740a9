# SPDX-License-Identifier: GPL-2.0-only
"""For a guest's Python: keep what zipimport has compiled.

Ansible sends its library as source with every task, and emulated, compiling it takes seconds.
"""

import marshal
import os
import zipimport
import zlib


def _compile_once(pathname: str, source: bytes) -> object:
    path = f"/dev/shm/compiled.{len(source)}.{zlib.crc32(source)}"
    if not os.path.exists(path):
        with open(f"{path}.{os.getpid()}", "wb") as file:
            marshal.dump(compile(source, pathname, "exec", dont_inherit=True), file)
        os.replace(file.name, path)
    with open(path, "rb") as cached:
        return marshal.loads(cached.read())


setattr(zipimport, "_compile_source", _compile_once)
