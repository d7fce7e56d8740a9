---
# SPDX-License-Identifier: GPL-2.0-only
galaxy_info:
  author: Weft maintainers
  description: Install and configure Weft, by apt or dnf
  license: GPL-2.0-only
  min_ansible_version: "2.14"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
