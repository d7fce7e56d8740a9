---
# SPDX-License-Identifier: GPL-2.0-only
argument_specs:
  main:
    short_description: Restart or upgrade Weft, and prove each node healthy
    description:
      - The playbook weft.fabric.restart runs it on a batch of nodes at a time.
      - The proof takes the C(accept_*) variables of the role weft.fabric.accept, and the upgrade the C(install_*) ones.
    options:
      restart_batch:
        type: raw
        default: 1
        description: The nodes in a batch, as a number or as a percentage such as C(10%). Give it with C(-e).
      restart_upgrade:
        type: bool
        default: false
        description: Upgrade Weft's packages first.
      restart_force:
        type: bool
        default: false
        description: Go ahead on a node whose stack is in use, which ends its connections.
      restart_services:
        type: list
        elements: str
        default: [opensm.service, "opensm@*.service", weft-opensm.service]
        description: Units, or patterns of them, that are stopped for the restart and then started, if they were running.
