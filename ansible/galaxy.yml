---
# SPDX-License-Identifier: GPL-2.0-only
namespace: weft
name: fabric
# The version of all of Weft. It stands here because ansible-galaxy can read it
# from nowhere else; everything else asks scripts/version.
version: 1.0.0
readme: README.md
# The linter requires the key. Weft has no public repository yet.
repository: ""
description: Install and restart Weft, and accept any RDMA fabric
authors:
  - Weft maintainers <maintainers@users.noreply.weft.example>
license:
  - GPL-2.0-only
tags:
  - infrastructure
  - linux
  - networking
  - rdma
build_ignore:
  - .ansible-lint
  - build-deps
  - mypy.ini
