---
# SPDX-License-Identifier: GPL-2.0-only
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Find the nodes that can be witnesses
  hosts: all
  gather_facts: false
  become: true
  vars:
    ansible_pipelining: true
  tasks:
    - name: Survey the nodes
      ansible.builtin.import_role:
        name: weft.fabric.accept
        tasks_from: survey

- name: Restart a batch
  hosts: all
  gather_facts: false
  become: true
  serial: "{{ restart_batch | default(1) }}"
  max_fail_percentage: 0
  vars:
    ansible_pipelining: true
  roles:
    - weft.fabric.restart
