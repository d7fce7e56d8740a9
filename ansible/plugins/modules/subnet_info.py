#!/usr/bin/python
# SPDX-License-Identifier: GPL-2.0-only
"""Scan an InfiniBand subnet from one of its ports."""

from typing import Any, Dict

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: subnet_info
short_description: Scan an InfiniBand subnet from one of its ports
description: It runs infiniband-diags, needs root, and resets no counter.
author: Weft maintainers
options:
  device:
    description: The device to scan from.
    type: str
    required: true
  port:
    description: Its port.
    type: int
    required: true
  scans:
    description: C(topology) runs ibnetdiscover, and C(counters) ibqueryerrors on the switches.
    type: list
    elements: str
    choices: [topology, counters]
    required: true
  timeout:
    description: Seconds after which each is killed.
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Find the cables
  weft.fabric.subnet_info:
    device: mlx5_0
    port: 1
    scans: [topology]
    timeout: 600
"""

RETURN = r"""
scans:
  description: For each scan, the program's argv, rc, stdout and stderr.
  returned: always
  type: dict
"""

PROGRAMS = {
    "topology": ["ibnetdiscover"],
    "counters": ["ibqueryerrors", "--switch", "--skip-sl", "--threshold-file", "/dev/null"],
}


def scan(module: AnsibleModule, name: str) -> Dict[str, Any]:
    params = module.params
    argv = [module.get_bin_path(PROGRAMS[name][0], required=True), *PROGRAMS[name][1:],
            "-C", params["device"], "-P", str(params["port"]), "-t", "5000"]
    rc, stdout, stderr = module.run_command(["timeout", "-sKILL", str(params["timeout"]), *argv])
    return {"argv": argv, "rc": rc, "stdout": stdout, "stderr": stderr}


def main() -> None:
    module = AnsibleModule({
        "device": {"type": "str", "required": True},
        "port": {"type": "int", "required": True},
        "scans": {"type": "list", "elements": "str", "choices": list(PROGRAMS), "required": True},
        "timeout": {"type": "int", "required": True},
    }, supports_check_mode=True)
    module.exit_json(scans={name: scan(module, name) for name in module.params["scans"]})


if __name__ == "__main__":
    main()
