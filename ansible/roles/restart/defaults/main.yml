---
# SPDX-License-Identifier: GPL-2.0-only
# meta/argument_specs.yml describes each of these.
restart_batch: 1
restart_upgrade: false
restart_force: false
restart_services: [opensm.service, "opensm@*.service", weft-opensm.service]
