---
# SPDX-License-Identifier: GPL-2.0-only
# A shared ssh connection would keep its old limits for the next playbook.
- name: Log in again
  ansible.builtin.meta: reset_connection
