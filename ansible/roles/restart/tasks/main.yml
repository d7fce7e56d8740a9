---
# SPDX-License-Identifier: GPL-2.0-only
# Ansible itself goes on to the next batch past a node that it could not reach.
- name: Require that the earlier batches are healthy
  ansible.builtin.assert:
    that: __restart_unproved | length == 0
    fail_msg: Nothing was done here, because {{ __restart_unproved | join(', ') }} did not come back.
    quiet: true
  vars:
    __restart_unproved: >-
      {{ ansible_play_hosts_all | map('extract', hostvars) | selectattr('__restart_pending', 'defined')
         | selectattr('__restart_pending') | map(attribute='inventory_hostname') | list }}

- name: Begin on the node
  ansible.builtin.set_fact:
    __restart_pending: true

- name: Learn how the node is before
  ansible.builtin.import_role:
    name: weft.fabric.accept
    tasks_from: survey
  when: __accept_node is not defined

- name: Upgrade the packages
  ansible.builtin.import_role:
    name: weft.fabric.install
    tasks_from: packages
  vars:
    __install_upgrades: true
  when: restart_upgrade | bool

- name: Restart the stack
  weft.fabric.stack_restart:
    force: "{{ restart_force }}"
    services: "{{ restart_services }}"

- name: Prove the node healthy
  ansible.builtin.import_role:
    name: weft.fabric.accept
    tasks_from: prove
  when: not ansible_check_mode

- name: Finish on the node
  ansible.builtin.set_fact:
    __restart_pending: false
