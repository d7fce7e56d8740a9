---
# SPDX-License-Identifier: GPL-2.0-only
- name: Find the pairs to measure again # noqa: run-once[task]
  weft.fabric.repeats:
    nodes: "{{ __accept_nodes }}"
  register: __accept_again
  run_once: true

- name: Test those pairs
  ansible.builtin.include_tasks:
    file: round.yml
    apply:
      tags: [always]
  loop: "{{ __accept_again.rounds }}"
  loop_control:
    loop_var: __accept_round
    label: "{{ __accept_round.title }}"

- name: See whether that has settled it
  ansible.builtin.include_tasks:
    file: repeat.yml
    apply:
      tags: [always]
  when: __accept_again.rounds | length > 0
