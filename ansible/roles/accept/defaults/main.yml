---
# SPDX-License-Identifier: GPL-2.0-only
# meta/argument_specs.yml describes each of these.
accept_stack: auto
accept_version: ""

accept_device: ""
accept_device_port: 0
accept_gid_index: -1
accept_address: ""
accept_ignore_ports: []

accept_min_rate: 0
accept_min_mtu: 0
accept_doctor_ignore: []
accept_kernel_log_ignore: []

accept_listen_port: 18600
accept_timeout: 60
accept_server_grace: 300

accept_bandwidth_size: 65536
accept_bandwidth_duration: 4
accept_latency_size: 64
accept_latency_iterations: 500

accept_nfs_passes: 100
accept_stall_iterations: 100
accept_stall_timeout: 600
accept_stall_max_pause: 5

accept_profile: full
accept_rounds: 0
accept_agree: [weft, firmware, mtu, rate]
accept_min_bandwidth: 0
accept_max_latency: 0
accept_min_bandwidth_ratio: 0.6
accept_max_latency_ratio: 3
accept_repeats: 2
accept_baseline: ""
accept_baseline_ratio: 0.7
accept_topology: ""
accept_report_dir: ""
