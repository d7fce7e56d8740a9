---
# SPDX-License-Identifier: GPL-2.0-only
# Names that start with two underscores are private to the role.
__install_manager: "{{ 'apt' if ansible_facts.pkg_mgr == 'apt' else 'dnf' }}"
__install_url: "{{ install_repository_url | regex_replace('/+$', '') }}"
__install_family: "{{ __install_families[__install_manager] }}"
__install_distribution: "{{ install_distribution or __install_family.distribution }}"
__install_families:
  apt:
    distribution: "{{ ansible_facts.distribution_release }}"
    key: /etc/apt/keyrings/weft.asc
    folder: /etc/apt/sources.list.d
    suffix: sources
    prebuilt: ["weft-modules-{{ ansible_facts.kernel | lower | regex_replace('[_~]', '-') }}"]
    dkms: [weft-dkms, "linux-headers-{{ ansible_facts.kernel }}"]
  dnf:
    distribution: "el{{ ansible_facts.distribution_major_version }}"
    key: /etc/pki/rpm-gpg/RPM-GPG-KEY-weft
    folder: /etc/yum.repos.d
    suffix: repo
    prebuilt: ["kmod-weft-{{ ansible_facts.kernel }}"]
    dkms: [weft-dkms, "kernel-devel-{{ ansible_facts.kernel }}"]
__install_state: "{{ 'latest' if __install_upgrades | default(false) else install_state }}"
__install_packages: >-
  {{ ['weft', 'weft-tools', 'weft-rds-tools'] + __install_family['prebuilt' if install_prebuilt | bool else 'dkms']
     + (['opensm'] if install_opensm | bool else []) }}

# In check mode, what a first run would install is not there to be asked about.
__install_is_pretended: >-
  {{ ansible_check_mode and [__install_repository, __install_by_apt, __install_by_dnf] | select('changed') | list | length > 0 }}
