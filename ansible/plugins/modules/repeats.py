# SPDX-License-Identifier: GPL-2.0-only
"""The documentation of the action plugin of this name."""

DOCUMENTATION = r"""
module: repeats
short_description: Schedule the pairs that are to be measured again
description: Runs on the controller, and is private to the role weft.fabric.accept.
author: Weft maintainers
options:
  nodes:
    description: The nodes' records.
    type: list
    elements: dict
    required: true
"""
