---
# SPDX-License-Identifier: GPL-2.0-only
- name: Forget any earlier run
  ansible.builtin.set_fact:
    __accept_checks: []
  tags: [always]

# Tags only choose. The chosen checks then share their tasks, because a task
# costs a connection and an interpreter on every node.
- name: Choose agreement
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['agreement'] }}"
  tags: [agreement]

- name: Choose doctor
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['doctor'] }}"
  tags: [doctor]

- name: Choose subnet_manager
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['subnet_manager'] }}"
  tags: [subnet_manager]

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

- name: Choose infiniband
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['infiniband'] }}"
  tags: [infiniband]

- name: Choose rds
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['rds'] }}"
  when: accept_profile == 'full' or 'rds' in ansible_run_tags
  tags: [rds]

- name: Choose nfs
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['nfs'] }}"
  when: accept_profile == 'full' or 'nfs' in ansible_run_tags
  tags: [nfs]

- name: Choose dapl
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['dapl'] }}"
  when: accept_profile == 'full' or 'dapl' in ansible_run_tags
  tags: [dapl]

- name: Choose topology
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['topology'] }}"
  tags: [topology]

- name: Choose counters
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['counters'] }}"
  tags: [counters]

- name: Choose kernel_log
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['kernel_log'] }}"
  tags: [kernel_log]

# "never" gives way to any tag that the role inherits from its caller, so these ask again.
- name: Choose rds_large_message_restart
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['rds_large_message_restart'] }}"
  when: "'disruptive' in ansible_run_tags or 'rds_large_message_restart' in ansible_run_tags"
  tags: [never, disruptive, rds_large_message_restart]

- name: Choose svcrdma_registration_error
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['svcrdma_registration_error'] }}"
  when: "'disruptive' in ansible_run_tags or 'svcrdma_registration_error' in ansible_run_tags"
  tags: [never, disruptive, svcrdma_registration_error]

- name: Choose rxe_bidirectional_stall
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['rxe_bidirectional_stall'] }}"
  when: "'disruptive' in ansible_run_tags or 'rxe_bidirectional_stall' in ansible_run_tags"
  tags: [never, disruptive, rxe_bidirectional_stall]

- name: Choose mad_response_loop
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['mad_response_loop'] }}"
  when: "'disruptive' in ansible_run_tags or 'mad_response_loop' in ansible_run_tags"
  tags: [never, disruptive, mad_response_loop]

- name: Choose dapl_interrupted_connect
  ansible.builtin.set_fact:
    __accept_checks: "{{ __accept_checks + ['dapl_interrupted_connect'] }}"
  when: "'disruptive' in ansible_run_tags or 'dapl_interrupted_connect' in ansible_run_tags"
  tags: [never, disruptive, dapl_interrupted_connect]

- name: Check the fabric
  ansible.builtin.import_tasks: check.yml
  tags: [always]
