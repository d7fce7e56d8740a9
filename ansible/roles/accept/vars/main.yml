---
# SPDX-License-Identifier: GPL-2.0-only
# Names that start with two underscores are private to the role.
__accept_settings:
  stack: "{{ accept_stack }}"
  version: "{{ accept_version }}"
  device: "{{ accept_device }}"
  device_port: "{{ accept_device_port }}"
  gid_index: "{{ accept_gid_index }}"
  address: "{{ accept_address }}"
  ignore_ports: "{{ accept_ignore_ports }}"
  min_rate: "{{ accept_min_rate }}"
  min_mtu: "{{ accept_min_mtu }}"
  doctor_ignore: "{{ accept_doctor_ignore }}"
  kernel_log_ignore: "{{ accept_kernel_log_ignore }}"
  listen_port: "{{ accept_listen_port }}"
  timeout: "{{ accept_timeout }}"
  bandwidth_size: "{{ accept_bandwidth_size }}"
  bandwidth_duration: "{{ accept_bandwidth_duration }}"
  latency_size: "{{ accept_latency_size }}"
  latency_iterations: "{{ accept_latency_iterations }}"
  nfs_passes: "{{ accept_nfs_passes }}"
  stall_iterations: "{{ accept_stall_iterations }}"
  stall_timeout: "{{ accept_stall_timeout }}"
  stall_max_pause: "{{ accept_stall_max_pause }}"

__accept_policy:
  profile: "{{ accept_profile }}"
  rounds: "{{ accept_rounds }}"
  repeats: "{{ accept_repeats }}"
  agree: "{{ accept_agree }}"
  min_bandwidth: "{{ accept_min_bandwidth }}"
  max_latency: "{{ accept_max_latency }}"
  min_bandwidth_ratio: "{{ accept_min_bandwidth_ratio }}"
  max_latency_ratio: "{{ accept_max_latency_ratio }}"
  baseline: "{{ accept_baseline }}"
  baseline_ratio: "{{ accept_baseline_ratio }}"
  topology: "{{ accept_topology }}"
  report_dir: "{{ accept_report_dir }}"

# Seconds that a task may take beyond the deadlines of its programs. A node that
# is later than this has hung, and no longer enforces those deadlines itself.
__accept_slack: 120

__accept_nodes: "{{ ansible_play_hosts | map('extract', hostvars, '__accept_node') | list }}"
__accept_is_watched: "{{ __accept_node.endpoints | length > 0 and __accept_checks | weft.fabric.watched | length > 0 }}"

# These hold within a round.
__accept_peer: "{{ hostvars[__accept_match.peer]['__accept_node'] | default({}) }}"
__accept_commands: >-
  {{ __accept_node | weft.fabric.commands(__accept_peer, __accept_match.side, __accept_round.rail, __accept_match.checks) }}
__accept_seconds: "{{ __accept_commands | sum(attribute='timeout') }}"
__accept_mounts: >-
  {{ __accept_node | weft.fabric.nfs_commands(__accept_peer, __accept_round.rail, __accept_match.checks, __accept_ran,
                                              hostvars[__accept_match.peer]['__accept_exported'].path) }}
__accept_peers_mounts: >-
  {{ __accept_peer | weft.fabric.nfs_commands(
       __accept_node, __accept_round.rail, __accept_match.checks,
       __accept_ran if __accept_match.side == 'client' else hostvars[__accept_match.peer]['__accept_ran'] | default({})) }}

# These hold within prove.yml.
__accept_faults: >-
  {{ __accept_info | weft.fabric.judge_node(inventory_hostname, __accept_settings) | weft.fabric.node_faults(__accept_node) }}
