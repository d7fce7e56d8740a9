# SPDX-License-Identifier: GPL-2.0-only
"""Begin a run. Whatever would keep it from its reports fails now, and not after the tests."""

import tempfile
import time
from pathlib import Path
from typing import Any

from ..plugin_utils import plan, topology
from ..plugin_utils.action import NAMES, RECORDS, Step
from ..plugin_utils.baseline import Baseline
from ..plugin_utils.journal import Journal
from ..plugin_utils.records import Policy, typed


def _absolute(path: str) -> str:
    return path and str(Path(path).expanduser().absolute())


class ActionModule(Step):
    options = {"hosts": NAMES, "nodes": RECORDS, "checks": NAMES,
               "policy": {"type": "dict", "required": True}}

    def step(self, journal: Journal, args: dict[str, Any]) -> dict[str, Any]:
        policy: Policy = typed(Policy, args["policy"])
        policy["baseline"] = _absolute(policy["baseline"])
        policy["topology"] = _absolute(policy["topology"] if "topology" in args["checks"] else "")
        policy["report_dir"] = _absolute(
            policy["report_dir"] or time.strftime("~/weft-reports/%Y%m%d-%H%M%S"))
        if policy["baseline"]:
            Baseline(Path(policy["baseline"]))
        if policy["topology"]:
            topology.load(Path(policy["topology"]))
        if not self._task.check_mode:
            Path(policy["report_dir"]).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=policy["report_dir"]).close()

        made = plan.make(plan.roll_call(args["hosts"], args["nodes"]), args["checks"], policy,
                         traffic=not self._task.check_mode)
        journal.begin(made)
        return {"rounds": plan.rounds(made, restarts=False),
                "restarts": plan.rounds(made, restarts=True),
                "seating": {rail["name"]: rail["hosts"] for rail in made["rails"]},
                "scout": made["scout"] or {"host": ""}}
