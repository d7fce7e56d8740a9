# SPDX-License-Identifier: GPL-2.0-only
plain_sources = files('inet.c', 'sysfs.c', 'usage.c', 'util.c')

libplain = declare_dependency(
  link_with: static_library('plain', plain_sources),
  include_directories: '.',
)
libweft = declare_dependency(
  link_with: static_library('weft', 'module.c', 'nldev.c',
                            dependencies: [dependency('libkmod'), dependency('libmnl')]),
  dependencies: libplain,
)
libjson = declare_dependency(sources: files('json.c'),
                             dependencies: dependency('jansson', version: '>= 2.10'))
