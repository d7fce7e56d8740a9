# SPDX-License-Identifier: GPL-2.0-only
"""The documentation of the action plugin of this name."""

DOCUMENTATION = r"""
module: report
short_description: Print the verdict, and write the reports
description: Runs on the controller, and is private to the role weft.fabric.accept.
author: Weft maintainers
options:
  nodes:
    description: The nodes' records.
    type: list
    elements: dict
    required: true
  scans:
    description: The results of subnet_info before and after the tests.
    type: list
    elements: dict
    required: true
"""
