# SPDX-License-Identifier: GPL-2.0-only
plain_sources = files('inet.c', 'sysfs.c', 'usage.c', 'util.c')
plumbing = [dependency('libkmod'), dependency('libmnl')]

libweft = declare_dependency(
  link_with: static_library('weft', plain_sources, 'module.c', 'nldev.c',
                            dependencies: plumbing),
  include_directories: '.',
)
libplain = declare_dependency(link_with: static_library('plain', plain_sources),
                              include_directories: '.')
