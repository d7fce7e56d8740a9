---
# SPDX-License-Identifier: GPL-2.0-only
- name: Check the nodes
  ansible.builtin.import_tasks: inspect.yml

- name: Compare the nodes, and plan the rounds # noqa: run-once[task]
  weft.fabric.plan:
    hosts: "{{ ansible_play_hosts_all }}"
    nodes: "{{ __accept_nodes }}"
    checks: "{{ __accept_checks }}"
    policy: "{{ __accept_policy }}"
  register: __accept_plan
  run_once: true

- name: Read the counters and the kernel's log before the tests
  weft.fabric.node_health:
  register: __accept_health
  timeout: "{{ __accept_slack }}"
  ignore_errors: true
  ignore_unreachable: true
  when: __accept_is_watched | bool

- name: Keep that reading
  ansible.builtin.set_fact:
    __accept_before: "{{ __accept_health }}"
    __accept_node: "{{ __accept_node | weft.fabric.drop_if_lost([__accept_health]) }}"

- name: Scan the subnet before the tests
  ansible.builtin.import_tasks: scan.yml
  vars:
    __accept_scans: "{{ __accept_checks | intersect(['counters', 'topology'] if accept_topology else ['counters']) }}"

- name: Keep that scan
  ansible.builtin.set_fact:
    __accept_first_scan: "{{ __accept_scan }}"

- name: Test the pairs
  ansible.builtin.include_tasks:
    file: round.yml
    apply:
      tags: [always]
  loop: "{{ __accept_plan.rounds }}"
  loop_control:
    loop_var: __accept_round
    label: "{{ __accept_round.title }}"

- name: Measure the outliers again
  ansible.builtin.import_tasks: repeat.yml

- name: Scan the subnet after the tests
  ansible.builtin.import_tasks: scan.yml
  vars:
    __accept_scans: "{{ __accept_checks | intersect(['counters']) }}"

- name: See what the tests have done to the node
  ansible.builtin.import_tasks: health.yml
  vars:
    __accept_watch: "{{ __accept_checks | weft.fabric.watched }}"

# A restart makes devices anew, and takes links down. So the counters were read first.
- name: Restart the stack between messages
  ansible.builtin.include_tasks:
    file: round.yml
    apply:
      tags: [always]
  loop: "{{ __accept_plan.restarts }}"
  loop_control:
    loop_var: __accept_round
    label: "{{ __accept_round.title }}"

- name: See what the restarts have done to the node
  ansible.builtin.import_tasks: health.yml
  vars:
    __accept_watch: [kernel_log]
  when: __accept_plan.restarts | length > 0

- name: Report # noqa: run-once[task]
  weft.fabric.report:
    nodes: "{{ __accept_nodes }}"
    scans:
      - "{{ hostvars[__accept_plan.scout.host]['__accept_first_scan'] | default({}) }}"
      - "{{ hostvars[__accept_plan.scout.host]['__accept_scan'] | default({}) }}"
  register: __accept_report
  run_once: true

- name: Fail the nodes at fault
  ansible.builtin.fail:
    msg: "{{ __accept_report.faults[inventory_hostname] | join('; ') }}"
  when: inventory_hostname in __accept_report.faults
