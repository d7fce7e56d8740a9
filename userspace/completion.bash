# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completes the options that a command's --help lists, and the actions of openibd.

_weft() {
	local words

	words=$("$1" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')
	if [[ ${1##*/} == openibd && $2 != -* ]]; then
		words="start stop restart status force-start force-stop force-restart"
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -F _weft ibdev2netdev ofed_info openibd weft-doctor
