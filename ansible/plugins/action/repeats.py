# SPDX-License-Identifier: GPL-2.0-only
"""Schedule the pairs that are to be measured again."""

from typing import Any

from ..plugin_utils.action import RECORDS, Step
from ..plugin_utils.journal import Journal
from ..plugin_utils.verdict import Verdict


class ActionModule(Step):
    options = {"nodes": RECORDS}

    def step(self, journal: Journal, args: dict[str, Any]) -> dict[str, Any]:
        return {"rounds": Verdict(journal.plan(), args["nodes"], journal.pairs()).repeats()}
