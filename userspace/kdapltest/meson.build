# SPDX-License-Identifier: GPL-2.0-only
executable(
  'kdapltest', 'main.c', 'request.c',
  include_directories: '../../kernel',
  dependencies: libweft,
  install: true,
  install_dir: get_option('sbindir'),
)
install_man('kdapltest.8')
