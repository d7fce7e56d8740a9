---
# SPDX-License-Identifier: GPL-2.0-only
# One round, in which a node is the server of one pair, the client of one, or idle.
- name: Meet the peer | {{ __accept_round.title }}
  ansible.builtin.set_fact:
    __accept_match: "{{ __accept_round | weft.fabric.match(inventory_hostname, __accept_plan.seating) }}"

- name: Run the pairs' programs
  ignore_errors: true # noqa: ignore-errors
  ignore_unreachable: true
  block:
    - name: Start the servers | {{ __accept_round.title }}
      weft.fabric.pair_server:
        state: started
        port: "{{ accept_listen_port }}"
        commands: "{{ __accept_commands }}"
        lifetime: "{{ __accept_seconds | int + accept_server_grace | int }}"
      register: __accept_started
      timeout: "{{ __accept_seconds | int + __accept_slack }}"
      when: __accept_match.side == 'server' and __accept_commands | length > 0

    - name: Run the clients | {{ __accept_round.title }}
      weft.fabric.pair_client:
        commands: "{{ __accept_commands }}"
      register: __accept_ran
      timeout: "{{ __accept_seconds | int + __accept_slack }}"
      when:
        - __accept_match.side == 'client'
        - hostvars[__accept_match.peer]['__accept_started'].listening | default(false)

    - name: Stop the servers | {{ __accept_round.title }}
      weft.fabric.pair_server:
        state: stopped
        port: "{{ accept_listen_port }}"
      register: __accept_stopped
      timeout: "{{ __accept_slack }}"
      when: __accept_started.listening | default(false)

- name: Check NFS
  ansible.builtin.import_tasks: nfs.yml

- name: Judge the pair | {{ __accept_round.title }}
  ansible.builtin.set_fact:
    __accept_node: >-
      {{ __accept_node | weft.fabric.drop_if_lost([__accept_started, __accept_ran, __accept_stopped,
                                                   __accept_exported, __accept_mounted, __accept_withdrawn]) }}
    __accept_pair: >-
      {{ __accept_node | weft.fabric.judge_pair(
           server=__accept_peer, rail=__accept_round.rail, repeat='pairs' in __accept_round,
           started=hostvars[__accept_match.peer]['__accept_started'],
           ran=__accept_ran,
           stopped=hostvars[__accept_match.peer]['__accept_stopped'],
           mounted=[__accept_mounted, hostvars[__accept_match.peer]['__accept_mounted']])
         if __accept_match.side == 'client' and __accept_match.peer in ansible_play_hosts
         else {} }}

- name: Record the pairs | {{ __accept_round.title }} # noqa: run-once[task]
  weft.fabric.record:
    pairs: "{{ ansible_play_hosts | map('extract', hostvars, '__accept_pair') | select | list }}"
  run_once: true
