# SPDX-License-Identifier: GPL-2.0-only
"""Keep the pairs of a round."""

from typing import Any

from ..plugin_utils.action import RECORDS, Step
from ..plugin_utils.journal import Journal


class ActionModule(Step):
    options = {"pairs": RECORDS}

    def step(self, journal: Journal, args: dict[str, Any]) -> dict[str, Any]:
        journal.add(args["pairs"])
        return {}
