# SPDX-License-Identifier: GPL-2.0-only
"""The report as one HTML page, which has no script and loads nothing."""

import shlex
from pathlib import Path

import jinja2

from . import heatmap, tables
from .verdict import Verdict

_MAX_FINDINGS = 200


def render(verdict: Verdict) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined,
                                     trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(command=shlex.join, printable=tables.printable)
    template = environment.from_string(Path(__file__).with_suffix(".html.j2").read_text("utf-8"))
    return template.render(
        verdict=verdict, findings=verdict.findings[:_MAX_FINDINGS],
        more=len(verdict.findings[_MAX_FINDINGS:]), nodes=tables.nodes(verdict),
        rails=[{"name": rail.results.name, "maps": heatmap.draw(rail),
                "overview": tables.overview(rail),
                "pairs": tables.pairs(rail) if len(rail.results) <= tables.MAX_PAIRS else None}
               for rail in verdict.rails])
