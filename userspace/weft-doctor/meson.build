# SPDX-License-Identifier: GPL-2.0-only
headers_package = {'deb': 'linux-headers', 'rpm': 'kernel-devel'}[get_option('packages')]

executable(
  'weft-doctor', conf_sources,
  'command.c', 'initramfs.c', 'kernels.c', 'main.c', 'modules.c', 'path.c', 'ports.c', 'report.c',
  'resources.c',
  c_args: '-DHEADERS_PACKAGE="@0@"'.format(headers_package),
  include_directories: '../openibd',
  dependencies: [libweft, libjson],
  install: true,
  install_dir: get_option('sbindir'),
)

install_man('weft-doctor.8')
