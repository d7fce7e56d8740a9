# SPDX-License-Identifier: GPL-2.0-only
"""The manual's blocks of code, for tests that run them as they are written."""

import re

from . import host


def block(page: str, word: str) -> str:
    """The one block of a page that has the word in it."""
    found: str
    found, = (text for text in re.findall(r"^```\w*\n(.*?)^```", (host.TREE / page).read_text(),
                                          re.DOTALL | re.MULTILINE) if word in text)
    return found


def inline(page: str, *programs: str) -> list[str]:
    """The commands of these programs that stand within a page's sentences."""
    return re.findall(f"`((?:{'|'.join(programs)}) [^`]*)`", (host.TREE / page).read_text())


def session(page: str, word: str) -> dict[str, str]:
    """Each command of a console session, and what it prints."""
    return dict(re.findall(r"^# (.*)\n((?:(?!# ).*\n)*)", block(page, word), re.MULTILINE))
