# SPDX-License-Identifier: GPL-2.0-only
"""The documentation of the action plugin of this name."""

DOCUMENTATION = r"""
module: plan
short_description: Compare the nodes, and schedule their pairs
description: Runs on the controller, and is private to the role weft.fabric.accept.
author: Weft maintainers
options:
  hosts:
    description: The names of all nodes. One that has no record fails.
    type: list
    elements: str
    required: true
  nodes:
    description: The nodes' records.
    type: list
    elements: dict
    required: true
  checks:
    description: The tags of the chosen checks.
    type: list
    elements: str
    required: true
  policy:
    description: The variables that hold for the whole run.
    type: dict
    required: true
"""
