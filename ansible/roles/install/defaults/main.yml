---
# SPDX-License-Identifier: GPL-2.0-only
# meta/argument_specs.yml describes each of these.
install_repository_url: ""
install_repository_key: ""
install_distribution: ""
install_prebuilt: false
install_state: present
install_openib_conf: {}
install_memlock: true
install_start: true
install_switch: false
install_switch_listen: ""
install_switch_topology: ""
install_opensm: false
install_opensm_device: rxe_ib0
