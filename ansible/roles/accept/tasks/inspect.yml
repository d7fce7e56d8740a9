---
# SPDX-License-Identifier: GPL-2.0-only
# A node that fails a task stays in the play, so that the report can name it.
- name: Inspect the stack and the ports
  weft.fabric.node_info:
    programs: "{{ __accept_checks | weft.fabric.programs }}"
    questions: "{{ __accept_checks }}"
  register: __accept_info
  timeout: "{{ __accept_slack }}"
  ignore_errors: true
  ignore_unreachable: true

- name: Judge the node
  ansible.builtin.set_fact:
    __accept_node: "{{ __accept_info | weft.fabric.judge_node(inventory_hostname, __accept_settings) }}"
