# SPDX-License-Identifier: GPL-2.0-only
"""Inventory values as lines of openib.conf, in which they stay text."""

import re
import shlex
from typing import Mapping

# The file's own words for the host's name, which quotes would make plain text.
_HOSTNAME = re.compile(r"\$\(hostname(?: -s)?\)|\$HOSTNAME")


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return "" if value is None else str(value)


def lines(settings: Mapping[str, object]) -> list[dict[str, str]]:
    """For lineinfile: each line, and what matches the settings that it replaces."""
    found = []
    for key, value in settings.items():
        text = _text(value)
        if not re.fullmatch(r"[A-Za-z_]\w*", str(key), re.ASCII):
            raise ValueError(f"{key!r} cannot be a key of openib.conf")
        if isinstance(value, Mapping) or not text.isprintable():
            raise ValueError(f"{key} must be a word, a list or one line of text, not {value!r}")
        quoted = text if key == "NODE_DESC" and _HOSTNAME.fullmatch(text) else shlex.quote(text)
        found.append({"line": f"{key}={quoted}",
                      "regexp": rf"(?i)^\s*(export\s+)?{key}\s*="})
    return found
