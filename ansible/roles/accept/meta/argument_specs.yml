---
# SPDX-License-Identifier: GPL-2.0-only
argument_specs:
  main:
    short_description: Check an RDMA fabric's nodes, and every pair of them
    description:
      - Checks each node's stack and ports, runs rping, perftest, the RDS tools, NFS, kdapltest and
        ibping between all pairs of the play's hosts, prints a table, and fails on the nodes at
        fault.
      - Every variable may differ from node to node. A pair's tests use the values of its server.
    options:
      accept_stack:
        type: str
        default: auto
        choices: [auto, weft, inbox, any]
        description:
          - Whose modules the node must have loaded.
          - C(auto) expects Weft's where Weft is installed, and takes any elsewhere.
      accept_version:
        type: str
        default: ""
        description:
          - The version that Weft's loaded modules must have, such as C(1.0.0).
          - Empty means the version that is installed on the node.
      accept_device:
        type: str
        default: ""
        description: The only RDMA device to check and test. Empty means all are checked, and the first that is usable is tested.
      accept_device_port:
        type: int
        default: 0
        description: The only port number to check and test. 0 means any.
      accept_gid_index:
        type: int
        default: -1
        description: The GID that perftest uses. -1 means the RoCEv2 GID of the node's address, and none on InfiniBand.
      accept_address:
        type: str
        default: ""
        description:
          - The node's IPv4 address on the fabric. On RoCE it chooses the port and GID; empty means the first such address.
          - On InfiniBand it is required, and is the address of the port's IPoIB interface.
      accept_ignore_ports:
        type: list
        elements: str
        default: []
        description: Ports that are neither checked nor tested, each as C(DEVICE/PORT).
      accept_listen_port:
        type: int
        default: 18600
        description: The first of 16 TCP and RDMA CM port numbers that are reserved for the tests' servers.
      accept_timeout:
        type: int
        default: 60
        description: Seconds after which a test is killed, and fails.
      accept_server_grace:
        type: int
        default: 300
        description: Seconds that a server may live beyond its tests' timeouts, to wait for Ansible to reach the client.
      accept_bandwidth_size:
        type: int
        default: 65536
        description: Bytes in each message of the bandwidth test.
      accept_bandwidth_duration:
        type: int
        default: 4
        description: Seconds that the bandwidth test runs for. They are added to its timeout.
      accept_latency_size:
        type: int
        default: 64
        description: Bytes in each message of the latency test.
      accept_latency_iterations:
        type: int
        default: 500
        description: Round trips in the latency test.
      accept_stall_iterations:
        type: int
        default: 100
        description: Messages of each size, from 2 bytes to 8 MiB, that rxe_bidirectional_stall sends each way.
      accept_stall_timeout:
        type: int
        default: 600
        description: Seconds after which rxe_bidirectional_stall is killed, and fails.
      accept_stall_max_pause:
        type: float
        default: 5
        description: The longest time, in seconds, that rxe_bidirectional_stall may keep another task off any CPU.
