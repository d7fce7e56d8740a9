# SPDX-License-Identifier: GPL-2.0-only
"""The documentation of the action plugin of this name."""

DOCUMENTATION = r"""
module: record
short_description: Keep the pairs of a round
description: Runs on the controller, and is private to the role weft.fabric.accept.
author: Weft maintainers
options:
  pairs:
    description: Their records.
    type: list
    elements: dict
    required: true
"""
