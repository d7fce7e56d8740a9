---
# SPDX-License-Identifier: GPL-2.0-only
# For the role restart, after survey.yml: fail unless the node is healthy, and others reach it.
- name: Wait until the node is healthy
  weft.fabric.node_info:
    programs: "{{ __accept_checks | weft.fabric.programs }}"
    questions: "{{ __accept_checks }}"
  register: __accept_info
  until: __accept_faults | length == 0
  retries: "{{ (accept_timeout | int / 5) | round(0, 'ceil') | int }}"
  delay: 5
  timeout: "{{ __accept_slack }}"
  ignore_errors: true

- name: Require a healthy node
  ansible.builtin.fail:
    msg: "{{ __accept_faults | join('; ') }}"
  when: __accept_faults | length > 0

- name: Keep what the node is now
  ansible.builtin.set_fact:
    __accept_node: "{{ __accept_info | weft.fabric.judge_node(inventory_hostname, __accept_settings) }}"

- name: Choose its witnesses
  ansible.builtin.set_fact:
    __accept_witnesses: >-
      {{ __accept_node | weft.fabric.witnesses(
           ansible_play_hosts_all | map('extract', hostvars) | selectattr('__accept_node', 'defined')
                                  | map(attribute='__accept_node') | list, ansible_play_batch) }}

- name: Say where it has none
  ansible.builtin.debug:
    msg: SKIP rping on {{ item }}; no other node of the play could send it there
  loop: "{{ __accept_node.endpoints | list | difference(__accept_witnesses | list) }}"

- name: Reach it on each rail
  ansible.builtin.include_tasks: witness.yml
  loop: "{{ __accept_witnesses | dict2items }}"
  loop_control:
    loop_var: __accept_witness
