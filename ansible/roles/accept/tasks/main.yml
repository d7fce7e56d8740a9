---
# SPDX-License-Identifier: GPL-2.0-only
- name: Forget any earlier run
  ansible.builtin.set_fact:
    __accept_checks: []
  tags: [always]

# Tags only choose. The chosen checks then share their tasks, because a task
# costs a connection and an interpreter on every node.
- name: Choose rping
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['rping'] }}"
  tags: [rping]

- name: Choose bandwidth
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['bandwidth'] }}"
  tags: [bandwidth]

- name: Choose latency
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['latency'] }}"
  tags: [latency]

- name: Choose rds
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['rds_ping', 'rds_large_message'] }}"
  tags: [rds]

- name: Choose nfs
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['nfs'] }}"
  tags: [nfs]

- name: Choose dapl
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['dapl'] }}"
  tags: [dapl]

- name: Choose infiniband
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['ib_path', 'ibping'] }}"
  tags: [infiniband]

- name: Choose rxe_bidirectional_stall
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['rxe_bidirectional_stall'] }}"
  # "never" gives way to any tag that the role inherits from its caller.
  when: "'disruptive' in ansible_run_tags or 'rxe_bidirectional_stall' in ansible_run_tags"
  tags: [never, disruptive, rxe_bidirectional_stall]

- name: Choose mad_response_loop
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['mad_response_loop'] }}"
  when: "'disruptive' in ansible_run_tags or 'mad_response_loop' in ansible_run_tags"
  tags: [never, disruptive, mad_response_loop]

- name: Check the fabric
  ansible.builtin.import_tasks: check.yml
  tags: [always]
