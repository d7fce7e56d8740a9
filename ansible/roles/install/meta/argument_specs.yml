---
# SPDX-License-Identifier: GPL-2.0-only
argument_specs:
  main:
    short_description: Install and configure Weft, by apt or dnf
    description:
      - It starts a stack that is stopped, and never restarts one that runs.
    options:
      install_repository_url:
        type: str
        default: ""
        description: Where the folder that C(./build.sh repo) made is served. Empty means that the nodes have the repository.
      install_repository_key:
        type: str
        default: ""
        description: Its public key, as a file on the controller. Empty means the repository's own C(weft.asc).
      install_distribution:
        type: str
        default: ""
        description: The distribution's name in the repository, such as C(noble) or C(el9). Empty means the node's own.
      install_prebuilt:
        type: bool
        default: false
        description: Install the prebuilt modules of the running kernel, and not DKMS with the kernel's headers.
      install_state:
        type: str
        default: present
        choices: [present, latest]
        description: With C(latest), installed packages are upgraded.
      install_openib_conf:
        type: dict
        default: {}
        description: Keys of openib.conf and their values. The file's other lines stay.
      install_memlock:
        type: bool
        default: true
        description: Let every user lock any amount of memory, as RDMA programs need.
      install_start:
        type: bool
        default: true
        description: Start the stack, and the switch and opensm where they are wanted.
      install_switch:
        type: bool
        default: false
        description: Run weft-switchd on this node, and raise its C(net.core.rmem_max) to 8 MiB.
      install_switch_listen:
        type: str
        default: ""
        description: The address that it listens on. Empty means that of C(SOFT_IB_SWITCH).
      install_switch_topology:
        type: str
        default: ""
        description: Its fabric, as a file on the controller. Empty means one switch of 36 ports.
      install_opensm:
        type: bool
        default: false
        description: Run opensm on this node, as the service weft-opensm and in place of the distribution's.
      install_opensm_device:
        type: str
        default: rxe_ib0
        description: The device on whose first port it runs.
