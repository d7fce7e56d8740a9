---
# SPDX-License-Identifier: GPL-2.0-only
- name: Check the settings before anything changes
  ansible.builtin.assert:
    that:
      - install_openib_conf | weft.fabric.conf_lines is sequence
      - install_repository_url is match('([a-z]+://\S+)?\Z')
      - install_distribution is match('[a-z0-9._-]*\Z')
      - install_opensm_device is match('[A-Za-z0-9_.-]+\Z')
      - not install_switch | bool or (install_switch_listen or install_openib_conf.SOFT_IB_SWITCH | default('')) is match('[][0-9a-fA-F.:]+\Z')
    fail_msg: >-
      install_repository_url must be a URL with no space, install_distribution and
      install_opensm_device one word each, and install_switch needs a numeric address in
      install_switch_listen or SOFT_IB_SWITCH.
    quiet: true

- name: Install the packages
  ansible.builtin.import_tasks: packages.yml

- name: Set the keys of openib.conf
  ansible.builtin.lineinfile:
    path: /etc/infiniband/openib.conf
    regexp: "{{ item.regexp }}"
    line: "{{ item.line }}"
    create: true
    mode: "0644"
  loop: "{{ install_openib_conf | weft.fabric.conf_lines }}"
  loop_control:
    label: "{{ item.line }}"

- name: Let programs lock memory
  ansible.builtin.copy:
    dest: /etc/security/limits.d/weft.conf
    content: |
      * - memlock unlimited
      root - memlock unlimited
    mode: "0644"
  notify: Log in again
  when: install_memlock | bool

- name: Set up the switch
  ansible.builtin.import_tasks: switch.yml
  when: install_switch | bool

- name: Start the stack
  ansible.builtin.systemd:
    name: openibd
    enabled: true
    state: "{{ 'started' if install_start | bool else omit }}"
  when: not __install_is_pretended | bool

- name: Set up opensm
  ansible.builtin.import_tasks: opensm.yml
  when: install_opensm | bool
