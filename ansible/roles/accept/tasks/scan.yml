---
# SPDX-License-Identifier: GPL-2.0-only
- name: Scan the subnet
  weft.fabric.subnet_info:
    device: "{{ __accept_plan.scout.device }}"
    port: "{{ __accept_plan.scout.port }}"
    scans: "{{ __accept_scans }}"
    timeout: "{{ accept_stall_timeout }}"
  register: __accept_scan
  timeout: "{{ 2 * accept_stall_timeout | int + __accept_slack }}"
  ignore_errors: true
  ignore_unreachable: true
  when: inventory_hostname == __accept_plan.scout.host and __accept_scans | length > 0
