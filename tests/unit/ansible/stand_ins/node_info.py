#!/usr/bin/python
# SPDX-License-Identifier: GPL-2.0-only
"""Replaces the module node_info: a Weft node whose fabric address is $FABRIC_ADDRESS."""

import os

from ansible.module_utils.basic import AnsibleModule

gid = {"index": 1, "type": "RoCE v2", "ipv4": os.environ["FABRIC_ADDRESS"], "netdev": "lo",
       "mtu": "1500"}
port = {"device": "rxe0", "number": 1, "state": "ACTIVE", "link_layer": "Ethernet",
        "parent": "lo", "gids": [gid], "rate": 10, "active_mtu": 1024, "guid": "", "model": "",
        "firmware": "", "no_sm": ""}
names = {"type": "list"}
AnsibleModule({"programs": names, "questions": names}, supports_check_mode=True).exit_json(
    kernel="6.12", installed="1.0.0", modules={"rdma_rxe": "1.0.0-weft"}, ports=[port], missing=[],
    nfs=None, root=False, doctor=None, busy=False, diags=False)
