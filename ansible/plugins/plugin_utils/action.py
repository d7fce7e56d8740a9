# SPDX-License-Identifier: GPL-2.0-only
"""What the role's actions share. They run on the controller, once for all hosts."""

import abc
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from .baseline import BaselineError
from .journal import Journal
from .topology import TopologyError

NAMES = {"type": "list", "elements": "str", "required": True}
RECORDS = {"type": "list", "elements": "dict", "required": True}


class Step(ActionBase):  # type: ignore[misc]
    _requires_connection = False
    options: dict[str, Any]

    @abc.abstractmethod
    def step(self, journal: Journal, args: dict[str, Any]) -> dict[str, Any]:
        """The task's result."""

    def run(self, tmp: None = None, task_vars: Any = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, args = self.validate_argument_spec(self.options)
        # Ansible makes that folder for one run, and removes it, also after Ctrl-C.
        journal = Journal(Path(constants.DEFAULT_LOCAL_TMP, "weft.fabric.journal"))
        try:
            return {"changed": False, **self.step(journal, args)}
        except (BaselineError, TopologyError, OSError) as error:
            return {"failed": True, "msg": str(error)}
