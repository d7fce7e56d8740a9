---
# SPDX-License-Identifier: GPL-2.0-only
# For the role restart: how the node was before.
- name: Choose the checks that prove a node
  ansible.builtin.set_fact:
    __accept_checks: [doctor, rping]

- name: Check the node
  ansible.builtin.import_tasks: inspect.yml
