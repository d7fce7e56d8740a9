---
# SPDX-License-Identifier: GPL-2.0-only
- name: Copy the switch's topology
  ansible.builtin.copy:
    src: "{{ install_switch_topology }}"
    dest: /etc/infiniband/fabric.topology
    mode: "0644"
    validate: /usr/sbin/weft-switchd --check --topology %s
  register: __install_topology
  when: install_switch_topology | length > 0

- name: Set the switch's options
  ansible.builtin.lineinfile:
    path: /etc/infiniband/weft-switchd.conf
    regexp: ^OPTIONS=
    line: >-
      OPTIONS="--listen {{ install_switch_listen or install_openib_conf.SOFT_IB_SWITCH
      }}{{ ' --topology /etc/infiniband/fabric.topology' if install_switch_topology else '' }}"
    create: true
    mode: "0644"
  register: __install_options

- name: Read the limit on a socket's receive buffer
  ansible.builtin.slurp:
    src: /proc/sys/net/core/rmem_max
  register: __install_rmem_max

- name: Give the switch room for a burst from every node
  when: __install_rmem_max.content | b64decode | int < 8388608
  block:
    - name: Raise the limit at boot
      ansible.builtin.copy:
        content: "net.core.rmem_max = 8388608\n"
        dest: /etc/sysctl.d/10-weft-switchd.conf
        mode: "0644"

    - name: Raise the limit now
      ansible.builtin.command: sysctl -p /etc/sysctl.d/10-weft-switchd.conf
      changed_when: true

# Its links come back by themselves after a restart.
- name: Start the switch
  ansible.builtin.systemd:
    name: weft-switchd
    enabled: true
    state: >-
      {{ omit if not install_start | bool
         else 'restarted' if __install_topology is changed or __install_options is changed else 'started' }}
  when: not __install_is_pretended | bool
