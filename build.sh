#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Weft's one entry point. It hands over to make, meson, pytest and the lab.
set -euo pipefail

tree=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/env
. "$tree/scripts/env"

usage() {
	cat <<USAGE
Usage: ./build.sh COMMAND

  demo                   install Weft on two guests, and accept the fabric
  test [SUITE...] [full] [--kernel NAME | --kernel-dir DIR] [PYTEST-OPTION...]
                         run the suites: $(suites | xargs)
  modules --out DIR [--kernel-dir DIR | --kernel NAME] [NAME=VALUE...]
                         build for a kernel tree, or for a kernel of the lab
  matrix DIR...          build for many kernel trees, and print what each can have
  tools --out DIR        build the programs
  deb, rpm               build packages into dist/
  deb|rpm --kernel-dir DIR | --modules DIR
                         package the modules for one kernel: build them, or take these
  repo --key KEY --url URL
                         make a signed repository of dist/; see "repo --help"
  lab up|ssh|down        a cluster to play with; see "lab up --help"
  bench [NAME...]        measure Weft beside inbox and TCP; see "bench --help"

demo, lab, the system tests and bench without --inventory need root, as does
installing what is missing.
USAGE
}

modules() {
	local kernel_dir out='' variables=()

	kernel_dir=/lib/modules/$(uname -r)/build
	while (($#)); do
		case $1 in
		--kernel-dir) kernel_dir=${2:-} ;;
		--out) out=${2:-} ;;
		[A-Z]*=*) variables+=("$1") && shift && continue ;;
		*) misuse "modules does not take '$1'" ;;
		esac
		(($# > 1)) || misuse "$1 needs a folder"
		shift 2
	done
	[[ -n $out ]] || misuse "modules needs --out DIR"
	[[ -f $kernel_dir/Makefile ]] ||
		die "$kernel_dir is not a kernel tree;" \
			"install the kernel's headers, or give --kernel-dir"
	make --no-print-directory -j"$(nproc)" -C "$tree/kernel" KDIR="$(realpath "$kernel_dir")" \
		OUT="$(realpath -m "$out")" "${variables[@]}"
}

tools() {
	[[ $# == 2 && $1 == --out ]] || misuse "tools needs --out DIR"
	need userspace
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	meson setup --prefix=/usr "$work/build" "$tree/userspace"
	meson install -C "$work/build" --destdir "$work/root" --quiet
	mkdir -p "$2"
	cp -v "$work"/root/usr/*bin/* "$2"
}

packages() {
	local build=("$tree/packaging/$1/build" "$tree/dist")

	case $#:${2:-} in
	1:) ;;
	3:--modules) build+=("$3") ;;
	3:--kernel-dir)
		work=$(mktemp -d)
		trap 'rm -rf "$work"' EXIT
		build+=("$work")
		;;
	*) misuse "$1 takes nothing, --kernel-dir DIR or --modules DIR" ;;
	esac
	need userspace "packaging/$1"
	[[ ${2:-} != --kernel-dir ]] || modules --kernel-dir "$3" --out "$work"
	"${build[@]}"
}

(($#)) || misuse "no command was given"
case $1 in
demo | lab) exec "$python" -m lab "$@" ;;
test) exec "$tree/scripts/test" "${@:2}" ;;
modules)
	if [[ " $* " == *" --kernel"[\ =]* ]]; then
		exec "$python" -m lab "$@"
	fi
	modules "${@:2}"
	;;
matrix) exec "$tree/scripts/matrix" "${@:2}" ;;
tools) tools "${@:2}" ;;
deb | rpm) packages "$@" ;;
repo)
	need packaging/repo
	exec "$tree/packaging/repo/build" "${@:2}"
	;;
bench)
	[[ " $* " == *" --inventory"[\ =]* ]] || need_root
	exec "$python" -m bench "${@:2}"
	;;
help | -h | --help) usage ;;
*) misuse "there is no command '$1'" ;;
esac
