#!/usr/bin/python
# SPDX-License-Identifier: GPL-2.0-only
"""Describe a node's RDMA stack and ports."""

import json
import os
import re
from pathlib import Path
from typing import Any, Dict, List, Optional

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import nfsd, sysfs

DOCUMENTATION = r"""
module: node_info
short_description: Describe a node's RDMA stack and ports
description: Reads sysfs and procfs, and asks the stack's own tools. It changes nothing.
author: Weft maintainers
options:
  programs:
    description: Programs to look for.
    type: list
    elements: str
    default: []
  questions:
    description: What else to find out, by the tags of the checks that need it.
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
  description: Each port's device, number, state, rate, addresses and so on.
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
doctor:
  description: The findings of weft-doctor, or null if it was not asked or is not installed.
  returned: always
  type: list
  elements: dict
busy:
  description: Whether Weft's openibd was asked, and would refuse to restart.
  returned: always
  type: bool
diags:
  description: Whether infiniband-diags is installed.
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


def describe_ports(module: AnsibleModule, ask_sm: bool) -> List[Dict[str, Any]]:
    """sysfs has no MTU, and goes on naming a subnet manager that has stopped."""
    ports = sysfs.ports(Path("/sys"))
    devinfo, sminfo = module.get_bin_path("ibv_devinfo"), module.get_bin_path("sminfo")
    for port in ports:
        device, number = port["device"], str(port["number"])
        text = module.run_command([devinfo, "-d", device, "-i", number])[1] if devinfo else ""
        mtu = re.search(r"active_mtu:\s*(\d+)", text)
        port.update(active_mtu=int(mtu.group(1)) if mtu else 0, no_sm="")
        if ask_sm and sminfo and (port["link_layer"], port["state"]) == ("InfiniBand", "ACTIVE"):
            rc, out, err = module.run_command([sminfo, "-C", device, "-P", number, "-t", "5000"])
            if rc != 0 or "SMINFO_MASTER" not in out:
                port["no_sm"] = (err + out).strip() or "it said nothing"
    return ports


def doctor(module: AnsibleModule) -> Optional[List[Dict[str, str]]]:
    program = module.get_bin_path("weft-doctor")
    if not program:
        return None
    _, out, err = module.run_command([program, "--json"])
    if not out:
        module.fail_json(msg="weft-doctor gave no report: " + err)
    return list(json.loads(out)["findings"])


def main() -> None:
    names = {"type": "list", "elements": "str", "default": []}
    module = AnsibleModule({"programs": names, "questions": names}, supports_check_mode=True)
    questions, root = module.params["questions"], os.geteuid() == 0
    installed, modules = installed_version(module), sysfs.modules(Path("/sys"))
    ask_sm = root and "ib_umad" in modules and "subnet_manager" in questions
    module.exit_json(
        kernel=os.uname().release,
        installed=installed,
        modules=modules,
        ports=describe_ports(module, ask_sm),
        nfs=nfsd.offer(Path("/proc")),
        root=root,
        doctor=doctor(module) if "doctor" in questions else None,
        busy=bool(installed and "rds_large_message_restart" in questions
                  and module.run_command(["/etc/init.d/openibd", "--dry-run", "restart"])[0]),
        diags=bool(module.get_bin_path("sminfo")),
        missing=[name for name in module.params["programs"] if not module.get_bin_path(name)])


if __name__ == "__main__":
    main()
