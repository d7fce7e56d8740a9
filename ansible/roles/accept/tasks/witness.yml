---
# SPDX-License-Identifier: GPL-2.0-only
# The node serves, so that one witness can test a whole batch.
- name: Have another node reach this one
  vars:
    __accept_other: "{{ hostvars[__accept_witness.value]['__accept_node'] }}"
    __accept_unreached: >-
      {{ __accept_other | weft.fabric.judge_pair(__accept_node, __accept_witness.key, __accept_started,
                                                 __accept_ran, __accept_stopped) | weft.fabric.pair_faults }}
  block:
    - name: Start rping's server
      weft.fabric.pair_server:
        state: started
        port: "{{ accept_listen_port }}"
        commands: "{{ __accept_node | weft.fabric.commands(__accept_other, 'server', __accept_witness.key, ['rping']) }}"
        lifetime: "{{ accept_timeout | int + accept_server_grace | int }}"
      register: __accept_started
      timeout: "{{ accept_timeout | int + __accept_slack }}"

    - name: Run rping on the witness
      weft.fabric.pair_client:
        commands: "{{ __accept_other | weft.fabric.commands(__accept_node, 'client', __accept_witness.key, ['rping']) }}"
      delegate_to: "{{ __accept_witness.value }}"
      register: __accept_ran
      timeout: "{{ accept_timeout | int + __accept_slack }}"
      when: __accept_started.listening

    - name: Stop rping's server
      weft.fabric.pair_server:
        state: stopped
        port: "{{ accept_listen_port }}"
      register: __accept_stopped
      timeout: "{{ __accept_slack }}"

    - name: Require an answer
      ansible.builtin.fail:
        msg: "{{ __accept_unreached | join('; ') }}"
      when: __accept_unreached | length > 0
