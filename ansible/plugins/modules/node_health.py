#!/usr/bin/python
# SPDX-License-Identifier: GPL-2.0-only
"""Read a node's error counters and its kernel's complaints."""

import os
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import kmsg, sysfs

DOCUMENTATION = r"""
module: node_health
short_description: Read a node's error counters and its kernel's complaints
description: It resets no counter, and clears no log. Only root gets the complaints.
author: Weft maintainers
options:
  after:
    description: The I(position) of an earlier reading. Older complaints are left out.
    type: int
    default: -1
"""

EXAMPLES = r"""
- name: See what the kernel has said since
  weft.fabric.node_health:
    after: "{{ before.position }}"
"""

RETURN = r"""
boot:
  description: An identifier that changes at each boot.
  returned: always
  type: str
counters:
  description: For each port, the value of each error counter's file.
  returned: always
  type: dict
position:
  description: The number of the last record in the kernel's log.
  returned: always
  type: int
complaints:
  description: The kernel's errors, and the first lines of its warnings.
  returned: always
  type: list
  elements: str
"""


def main() -> None:
    module = AnsibleModule({"after": {"type": "int", "default": -1}}, supports_check_mode=True)
    position, complaints = kmsg.complaints(kmsg.records() if os.geteuid() == 0 else [],
                                           module.params["after"])
    module.exit_json(boot=sysfs.read(Path("/proc/sys/kernel/random/boot_id")),
                     counters=sysfs.error_counters(Path("/sys")),
                     position=position, complaints=complaints)


if __name__ == "__main__":
    main()
