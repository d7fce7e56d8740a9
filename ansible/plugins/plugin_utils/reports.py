# SPDX-License-Identifier: GPL-2.0-only
"""The files that a run leaves."""

from pathlib import Path

from . import report_json, report_junit, report_page
from .verdict import Verdict

FILES = {"report.json": report_json, "report.xml": report_junit, "report.html": report_page}


def write(verdict: Verdict, folder: Path) -> None:
    """Each takes the place of an earlier one whole, since that may be somebody's baseline."""
    for name, kind in FILES.items():
        partial = folder / f".{name}"
        partial.write_text(kind.render(verdict), "utf-8", errors="replace")
        partial.replace(folder / name)
