# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that run on the build machine.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${IOTALLY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/iotally}
export TOP CACHE

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "'$*' needs root and sudo is missing: run it as root"
	fi
}

# Hold the lock FILE until this shell exits.
lock() {
	local fd

	mkdir -p "$(dirname "$1")"
	exec {fd}>"$1"
	flock "$fd"
}

# The Debian mirror that this machine's apt uses.
debian_mirror() {
	local mirror

	# shellcheck disable=SC2016 # apt expands the field
	mirror=$(apt-get indextargets --format '$(REPO_URI)' \
		'Label: Debian' 'Identifier: Packages' | sed -n 1p)
	[[ $mirror ]] || die "apt knows no Debian mirror: run 'apt-get update'"
	echo "${mirror%/}"
}

# This machine's sources of Debian's main component, as lines for mmdebstrap.
debian_sources() {
	# shellcheck disable=SC2016 # apt expands the fields
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
		'Origin: Debian' 'Identifier: Packages' 'Component: main' | sort -u
}
