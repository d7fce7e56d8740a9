---
# SPDX-License-Identifier: GPL-2.0-only
galaxy_info:
  author: Weft maintainers
  description: Restart or upgrade Weft, and prove each node healthy
  license: GPL-2.0-only
  min_ansible_version: "2.14"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
