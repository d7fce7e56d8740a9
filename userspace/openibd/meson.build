# SPDX-License-Identifier: GPL-2.0-only
conf_sources = files('conf.c', 'keys.c', 'stack.c')

executable(
  'openibd', conf_sources,
  'action.c', 'check.c', 'holders.c', 'hook.c', 'links.c', 'main.c', 'modules.c', 'nfs.c',
  'node.c', 'pretend.c', 'record.c', 'status.c', 'step.c', 'undo.c',
  dependencies: [libweft, libjson],
  install: true,
  install_dir: get_option('sbindir'),
)

configure_file(input: 'openibd.service.in', output: 'openibd.service',
               configuration: paths, install_dir: get_option('unitdir'))
configure_file(input: 'weft.conf.in', output: 'weft.conf',
               configuration: paths, install_dir: get_option('modprobedir'))
configure_file(input: '90-openibd.rules.in', output: '90-openibd.rules',
               configuration: paths, install_dir: get_option('udevrulesdir'))
install_data(
  configure_file(input: 'openibd.init.in', output: 'openibd.init', configuration: paths),
  rename: 'openibd', install_dir: get_option('initdir'), install_mode: 'rwxr-xr-x',
)

# Administrators' scripts know this path, whatever the prefix.
install_data('openib.conf', install_dir: '/etc/infiniband')
install_man('openibd.8', 'openib.conf.5')
