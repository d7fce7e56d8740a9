# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Sourced by packaging/*/build. Their arguments are the folder for the packages and,
# for a package of prebuilt modules, the folder that has those.
# Leaves a copy of the sources in $work/weft-$version, and removes it on exit.

if [ $# -lt 1 ] || [ $# -gt 2 ] || [ "${1#-}" != "$1" ]; then
	echo "Usage: $0 OUTDIR [MODULES]" >&2
	exit 2
fi

PATH=$PATH:/usr/sbin:/sbin
top=$(CDPATH='' cd "$(dirname "$0")/../.." && pwd)
version=$("$top/scripts/version")
mkdir -p "$1"
# shellcheck disable=SC2034 # for the caller
out=$(CDPATH='' cd "$1" && pwd)

# The kernel that the modules are for.
release_of() {
	for module in "$1"/*.ko*; do
		case $(modinfo -F version "$module" 2>/dev/null) in
		"$version-weft") modinfo -F vermagic "$module" | cut -d' ' -f1 ;;
		*) echo "$0: $module is not a module of Weft $version" >&2 && echo ;;
		esac
	done | sort -u
}

modules=
if [ $# -eq 2 ]; then
	modules=$(realpath "$2")
	release=$(release_of "$modules")
	case $release in
	'' | *[!A-Za-z0-9._+~-]*)
		echo "$0: $2 must hold Weft's modules for one kernel, and no others" >&2
		exit 1
		;;
	esac
fi

umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

tar -C "$top" -cf "$work/sources.tar" --mode=u=rwX,go=rX \
	--exclude='*.o' --exclude='*.ko' --exclude='*~' --exclude='.*' \
	--exclude=__pycache__ \
	LICENSE ansible dkms.conf docs/acceptance.md docs/install.md \
	docs/troubleshooting.md kernel packaging scripts/version tests/unit/tools userspace
mkdir "$work/weft-$version"
tar -C "$work/weft-$version" -xf "$work/sources.tar" --no-same-owner

# A commit gives the same packages from a clone and from "git archive", whose files
# bear its time. That time also makes each commit an upgrade of the one before.
if [ -e "$top/.git" ]; then
	: "${SOURCE_DATE_EPOCH:=$(git -c safe.directory="$top" -C "$top" log -1 --format=%ct)}"
fi
: "${SOURCE_DATE_EPOCH:=$(find "$work/weft-$version" -type f -printf '%Ts\n' |
	sort -n | tail -n 1)}"
export SOURCE_DATE_EPOCH
find "$work/weft-$version" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
# shellcheck disable=SC2034 # for the caller
stamp=$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S)

# Run a build, and show its log only if it fails.
quietly() {
	"$@" >"$work/log" 2>&1 && return
	cat "$work/log" >&2
	echo "$0: $1 failed; it needs the packages in $(dirname "$0")/build-deps" \
		"and userspace/build-deps" >&2
	exit 1
}

# Copy the given packages to $out, and name them.
deliver() {
	for package; do
		cp "$package" "$out/"
		printf '%s\n' "$out/${package##*/}"
	done
}
