#!/usr/bin/python
# SPDX-License-Identifier: GPL-2.0-only
"""Restart Weft's stack from under the services that hold it."""

from typing import List

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: stack_restart
short_description: Restart Weft's stack from under the services that hold it
description:
  - Stops those of the services that run, runs openibd, and starts them again whatever it said.
  - That is one task, so that Ctrl-C on the controller cannot leave a service stopped.
author: Weft maintainers
options:
  force:
    description: Go ahead even if the stack is in use.
    type: bool
    default: false
  services:
    description: Units, or patterns of them.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Restart the node of the subnet manager
  weft.fabric.stack_restart:
    services: [opensm.service]
"""

RETURN = r"""
services:
  description: The units that were stopped and started.
  returned: always
  type: list
  elements: str
stdout:
  description: What openibd said.
  returned: unless in check mode
  type: str
"""

# For hooks that hang. openibd bounds all else itself.
DEADLINE = "600"


def running(module: AnsibleModule, patterns: List[str]) -> List[str]:
    if not patterns:
        return []
    listing = module.run_command(["systemctl", "list-units", "--state=active", "--plain",
                                  "--no-legend", "--", *patterns], check_rc=True)[1]
    return [line.split()[0] for line in listing.splitlines()]


def main() -> None:
    module = AnsibleModule({
        "force": {"type": "bool", "default": False},
        "services": {"type": "list", "elements": "str", "default": []},
    }, supports_check_mode=True)
    # Not "systemctl restart", which goes on after a refusal.
    restart = ["timeout", DEADLINE, module.get_bin_path("openibd", required=True),
               "force-restart" if module.params["force"] else "restart"]
    units = running(module, module.params["services"])
    if module.check_mode:
        module.exit_json(changed=True, services=units)

    steps = [restart] if not units else [
        ["systemctl", "stop", "--", *units], restart, ["systemctl", "start", "--", *units]]
    results = [module.run_command(step) for step in steps]
    said = "".join(out + err for _, out, err in results)
    for step, (rc, _, _) in zip(steps, results):
        if rc != 0:
            module.fail_json(changed=True, services=units,
                             msg="%s exited with %d: %s" % (" ".join(step), rc, said))
    module.exit_json(changed=True, services=units, stdout=said)


if __name__ == "__main__":
    main()
