#!/usr/bin/python
# SPDX-License-Identifier: GPL-2.0-only
"""Describe a node's RDMA stack and ports."""

import os
import re
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import nfsd, sysfs

DOCUMENTATION = r"""
module: node_info
short_description: Describe a node's RDMA stack and ports
description: Reads sysfs and procfs, and asks ofed_info. It changes nothing, and needs no privilege.
author: Weft maintainers
options:
  programs:
    description: Programs to look for.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Inspect the node
  weft.fabric.node_info:
    programs: [rping]
  register: info
"""

RETURN = r"""
kernel:
  description: The running kernel's release.
  returned: always
  type: str
installed:
  description: The installed version of Weft, or an empty string.
  returned: always
  type: str
modules:
  description: The version of each loaded module that Weft has its own of. Inbox's is empty.
  returned: always
  type: dict
ports:
  description: Each port's device, number, state, link_layer, lid, parent and gids.
  returned: always
  type: list
  elements: dict
nfs:
  description: The port and the version that the NFS server offers over RDMA, or null.
  returned: always
  type: dict
root:
  description: Whether tasks run as root.
  returned: always
  type: bool
missing:
  description: Those of I(programs) that are not installed.
  returned: always
  type: list
  elements: str
"""


def installed_version(module: AnsibleModule) -> str:
    """Other OFEDs have an ofed_info too, which gives their own name."""
    ofed_info = module.get_bin_path("ofed_info")
    if not ofed_info:
        return ""
    found = re.match(r"(?i)weft-(\S+):", module.run_command([ofed_info, "-s"])[1])
    return found.group(1) if found else ""


def main() -> None:
    module = AnsibleModule({"programs": {"type": "list", "elements": "str", "default": []}},
                           supports_check_mode=True)
    module.exit_json(
        kernel=os.uname().release,
        installed=installed_version(module),
        modules=sysfs.modules(Path("/sys")),
        ports=sysfs.ports(Path("/sys")),
        nfs=nfsd.offer(Path("/proc")),
        root=os.geteuid() == 0,
        missing=[name for name in module.params["programs"] if not module.get_bin_path(name)])


if __name__ == "__main__":
    main()
