# SPDX-License-Identifier: GPL-2.0-only
"""End a run: print the verdict, and write the reports."""

from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils import reports, subnet, terminal
from ..plugin_utils.action import RECORDS, Step
from ..plugin_utils.journal import Journal
from ..plugin_utils.verdict import Verdict


class ActionModule(Step):
    options = {"nodes": RECORDS, "scans": RECORDS}

    def step(self, journal: Journal, args: dict[str, Any]) -> dict[str, Any]:
        plan = journal.plan()
        verdict = Verdict(plan, args["nodes"], journal.pairs(), subnet.judge(
            plan["scout"], plan["policy"]["topology"], args["nodes"], args["scans"]))
        # A debug task would wrap it in JSON's quotes and escapes.
        Display().display(terminal.render(verdict))
        if not self._task.check_mode:
            folder = Path(plan["policy"]["report_dir"])
            reports.write(verdict, folder)
            Display().display(f"The report is {folder / 'report.html'}, with its JSON and XML.\n")
        return {"faults": verdict.faults}
