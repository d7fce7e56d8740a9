---
# SPDX-License-Identifier: GPL-2.0-only
- name: Learn the distribution and the kernel
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, pkg_mgr, platform]

- name: Require apt or dnf
  ansible.builtin.assert:
    that: ansible_facts.pkg_mgr is match('apt$|dnf|yum$')
    fail_msg: Weft has packages for apt and dnf, and this node has {{ ansible_facts.pkg_mgr }}.
    quiet: true

- name: Trust the repository
  when: install_repository_url | length > 0
  block:
    - name: Make the folder of its key
      ansible.builtin.file:
        path: "{{ __install_family.key | dirname }}"
        state: directory
        mode: "0755"

    - name: Copy its key
      ansible.builtin.copy:
        src: "{{ install_repository_key }}"
        dest: "{{ __install_family.key }}"
        mode: "0644"
      when: install_repository_key | length > 0

    - name: Download its key, once
      ansible.builtin.get_url:
        url: "{{ __install_url }}/weft.asc"
        dest: "{{ __install_family.key }}"
        mode: "0644"
      when: install_repository_key | length == 0 and not ansible_check_mode

# Under this name, it replaces a copy of the file that "./build.sh repo" made.
- name: Add the repository
  ansible.builtin.template:
    src: "{{ __install_manager }}.j2"
    dest: "{{ __install_family.folder }}/weft-{{ __install_distribution }}.{{ __install_family.suffix }}"
    mode: "0644"
  register: __install_repository
  when: install_repository_url | length > 0

- name: Say what would come from it
  ansible.builtin.debug:
    msg: "{{ __install_packages | join(', ') }} would be installed"
  changed_when: true
  when: ansible_check_mode and __install_repository is changed

# Its service would start on every port, RoCE's too, as soon as the package is there.
- name: Mask the distribution's opensm
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/opensm.service
    state: link
    follow: false
  when: install_opensm | bool

- name: Install from the repository
  when: not (ansible_check_mode and __install_repository is changed)
  block:
    - name: Refresh apt's lists
      ansible.builtin.apt:
        update_cache: true
      changed_when: false
      when: __install_manager == 'apt'

    - name: Install with apt
      ansible.builtin.apt:
        name: "{{ __install_packages }}"
        state: "{{ __install_state }}"
      register: __install_by_apt
      when: __install_manager == 'apt'

    - name: Install with dnf
      ansible.builtin.dnf:
        name: "{{ __install_packages }}"
        state: "{{ __install_state }}"
        update_cache: true
      register: __install_by_dnf
      when: __install_manager == 'dnf'
