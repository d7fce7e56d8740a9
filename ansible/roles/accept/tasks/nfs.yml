---
# SPDX-License-Identifier: GPL-2.0-only
# Each node of a pair that has an NFS/RDMA server is mounted by the other.
- name: Run the pairs' NFS check
  ignore_errors: true # noqa: ignore-errors
  ignore_unreachable: true
  block:
    - name: Export a scratch folder | {{ __accept_round.title }}
      weft.fabric.nfs_export:
        state: present
        client: "{{ __accept_peer.endpoints[__accept_round.rail].address }}"
        lifetime: "{{ __accept_peers_mounts | sum(attribute='timeout') + accept_server_grace | int }}"
      register: __accept_exported
      timeout: "{{ __accept_slack }}"
      when: __accept_node.nfs is mapping and __accept_peers_mounts | length > 0

    - name: Mount the peer's folder | {{ __accept_round.title }}
      weft.fabric.pair_client:
        commands: "{{ __accept_mounts }}"
      register: __accept_mounted
      timeout: "{{ __accept_mounts | sum(attribute='timeout') + __accept_slack }}"
      when: __accept_match.side != 'idle' and hostvars[__accept_match.peer]['__accept_exported'].path is defined

    - name: Withdraw the scratch folder | {{ __accept_round.title }}
      weft.fabric.nfs_export:
        state: absent
        client: "{{ __accept_peer.endpoints[__accept_round.rail].address }}"
        path: "{{ __accept_exported.path }}"
      register: __accept_withdrawn
      timeout: "{{ __accept_slack }}"
      when: __accept_exported.path is defined
