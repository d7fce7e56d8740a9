---
# SPDX-License-Identifier: GPL-2.0-only
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Accept the fabric
  hosts: all
  gather_facts: false
  # The rounds rely on every node finishing a task before any starts the next.
  strategy: linear
  vars:
    ansible_pipelining: true
  roles:
    - weft.fabric.accept
