---
# SPDX-License-Identifier: GPL-2.0-only
# Ansible succeeds when a play matches no host, so a mistyped inventory would pass.
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Require nodes
      ansible.builtin.assert:
        that: groups['all'] | length > 0
        fail_msg: The inventory has no nodes; name one that lists them with "-i INVENTORY".
        quiet: true
      tags: [always]
