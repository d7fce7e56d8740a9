# SPDX-License-Identifier: GPL-2.0-only
"""The option that pair_client and pair_server share."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  commands:
    description: The programs to run.
    type: list
    elements: dict
    suboptions:
      check:
        description: The name that its result carries.
        type: str
        required: true
      argv:
        description: The program and its arguments. No shell sees them.
        type: list
        elements: str
        required: true
      timeout:
        description: Seconds in which a client must finish, or a server must listen.
        type: float
        required: true
      transport:
        description: What the server listens on.
        type: str
        choices: [tcp, rdma_cm, umad, kdapl]
        default: tcp
      port:
        description: The port that the server listens on.
        type: int
        default: 0
      heartbeat:
        description: Measure the longest time that another task waits for a CPU meanwhile.
        type: bool
        default: false
      harmless:
        description: If the program has printed this, its exit status counts as 0.
        type: str
        default: ""
"""
