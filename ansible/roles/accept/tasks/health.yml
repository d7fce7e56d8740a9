---
# SPDX-License-Identifier: GPL-2.0-only
- name: Read the counters and the kernel's log
  weft.fabric.node_health:
    after: "{{ __accept_before.position }}"
  register: __accept_health
  timeout: "{{ __accept_slack }}"
  ignore_errors: true
  ignore_unreachable: true
  when: __accept_is_watched | bool

- name: Judge them
  ansible.builtin.set_fact:
    __accept_node: "{{ __accept_node | weft.fabric.judge_health(__accept_before, __accept_health, __accept_watch) }}"
    __accept_before: "{{ __accept_health }}"
