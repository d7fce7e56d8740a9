---
# SPDX-License-Identifier: GPL-2.0-only
- name: Write opensm's service
  ansible.builtin.template:
    src: weft-opensm.service.j2
    dest: /etc/systemd/system/weft-opensm.service
    mode: "0644"
  register: __install_unit

- name: Start opensm
  ansible.builtin.systemd:
    name: weft-opensm
    daemon_reload: "{{ __install_unit.changed }}"
    enabled: true
    state: "{{ omit if not install_start | bool else 'restarted' if __install_unit.changed else 'started' }}"
  when: not (ansible_check_mode and __install_unit.changed)
