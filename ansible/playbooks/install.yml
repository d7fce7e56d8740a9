---
# SPDX-License-Identifier: GPL-2.0-only
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Install Weft
  hosts: all
  gather_facts: false
  become: true
  vars:
    ansible_pipelining: true
  roles:
    - weft.fabric.install
