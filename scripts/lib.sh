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

need_apt() {
	command -v apt-get >/dev/null ||
		die "this needs apt, as on Debian 12 or 13. Elsewhere, use a container of either."
}

# Print the series and the flavour of each kernel for amd64 that apt offers, oldest
# first: "6.12 amd64" on Debian 13. Debian 12 has its second one as a flavour.
stock_kernels() {
	local found

	need_apt
	found=$(apt-cache depends linux-headers-{,6.12-}amd64 2>/dev/null |
		sed -nE '/^linux-headers-/ { s///; h }
			/^ *Depends: linux-headers-([0-9]+\.[0-9]+).*/ { s//\1/; G; s/\n/ /p }' | sort -uV) || true
	[[ $found ]] ||
		die "guests need the package linux-headers-amd64, as on Debian 12 or 13 for amd64," \
			"and apt has none. Run 'apt-get update', or use a container of either."
	echo "$found"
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

# debian_sources [SUITE]: this machine's sources of Debian's main component, as
# lines for mmdebstrap. With SUITE, the same sources for that release.
# shellcheck disable=SC2120 # most callers mean this machine's release
debian_sources() {
	# shellcheck disable=SC2016 # apt expands the fields
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
		'Origin: Debian' 'Identifier: Packages' 'Component: main' |
		sed -E "${1:+s/ [a-z]+(-[a-z-]+)? main$/ $1\\1 main/}" | sort -u
}
