# SPDX-License-Identifier: GPL-2.0-only
project(
  'weft', 'c',
  version: run_command('../scripts/version', check: true).stdout().strip(),
  license: 'GPL-2.0-only',
  meson_version: '>= 0.53',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

# Copying the file makes a new version reconfigure the build.
configure_file(input: '../ansible/galaxy.yml', output: 'galaxy.yml', copy: true)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wno-unused-parameter',
  language: 'c',
)

paths = {'sbindir': get_option('prefix') / get_option('sbindir')}

subdir('lib')
subdir('ibdev2netdev')
subdir('kdapltest')
subdir('ofed_info')
subdir('openibd')
subdir('rds-tools')
subdir('weft-doctor')
subdir('weft-switchd')

foreach command : ['ibdev2netdev', 'ofed_info', 'openibd', 'weft-doctor']
  install_data('completion.bash', rename: command,
               install_dir: get_option('datadir') / 'bash-completion/completions')
endforeach

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  sanitize = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  tested = {'conf': conf_sources + files('lib/inet.c'),
            'pattern': pattern_sources, 'ports': ports_sources}
  foreach name, sources : tested
    test(name, executable(
      'test_' + name, '../tests/unit/tools/test_@0@.c'.format(name), sources,
      include_directories: ['lib', 'ibdev2netdev', 'openibd', 'rds-tools/stress'],
      dependencies: cmocka,
      c_args: sanitize,
      link_args: sanitize,
      build_by_default: false,
    ), timeout: 300)
  endforeach
endif
