# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests of the command on the build machine. A directory, IOTALLY_SYSROOT,
# stands in for the kernel's files.

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export FIXTURES=$TESTS/fixtures
PATH=$BUILD:$PATH
export LC_ALL=C.UTF-8 TZ=UTC
# shellcheck source=scripts/strict.sh
. "$TESTS/../../scripts/strict.sh"

# same GOT WANTED
same() {
	diff -u --label wanted --label got <(echo "$2") <(echo "$1")
}

# has TEXT REGEX: a line matches.
has() {
	grep -qE -- "$2" <<<"$1" || { echo "no line matches '$2' in: $1"; return 1; }
}

# lacks TEXT REGEX: no line matches. A bad REGEX has another status.
lacks() {
	local status=0

	grep -E -- "$2" <<<"$1" || status=$?
	((status == 1))
}

# Tables without their alignment.
squeeze() {
	tr -s ' ' | sed 's/^ //'
}

# refused STATUS REGEX ARGUMENT...: iotally says one line, on stderr, and nothing else.
refused() {
	local wanted=$1 pattern=$2 status=0

	shift 2
	iotally "$@" >stdout 2>stderr || status=$?
	has "$(<stderr)" "^iotally: .*$pattern"
	same "$status $(wc -l <stderr) $(wc -c <stdout)" "$wanted 1 0"
}

# Make FILE the kernel's snapshot. Its slow log is empty.
kernel_has() {
	local file

	mkdir -p root/proc/iotally
	: >root/proc/iotally/control
	cat "$1" >root/proc/iotally/next
	sed -n '/^iotally-snapshot/ { s/$/\nslow-log slow_ns=100000000 logged=0 overwritten=0\nend devices=0/p; q }' \
		root/proc/iotally/next >root/proc/iotally/log
	mv root/proc/iotally/{log,slow}
	mv root/proc/iotally/{next,snapshot}
	for file in partitions cgroups all; do
		[[ -e root/proc/iotally/$file ]] || ln -sf snapshot root/proc/iotally/$file
	done
}

# The N-th snapshot of a recording.
snapshot_of() {
	awk -v n="$2" '/^iotally-snapshot/ { i++ } i == n' "$1"
}

# Poll until COMMAND succeeds. The limit only turns a hang into a failure.
await() {
	for _ in {1..3000}; do
		! "$@" || return 0
		sleep 0.02
	done
	return 1
}

# Run each function whose name starts with test_, in a directory of its own.
run_tests() {
	local cases name work n=0

	mapfile -t cases < <(compgen -A function test_)
	echo "1..${#cases[@]}"
	for name in "${cases[@]}"; do
		work=$(mktemp -d)
		(
			be_strict "$work/.failures"
			cd "$work"
			export IOTALLY_SYSROOT=$work/root
			"$name"
			no_subshell_failed || exit
		) >"$work/.log" 2>&1
		# shellcheck disable=SC2181 # in a condition, set -e would be off
		if (($? == 0)); then
			echo "ok $((++n)) - ${name#test_}"
		else
			sed 's/^/#   /' "$work/.log"
			echo "not ok $((++n)) - ${name#test_}"
		fi
		rm -rf "$work"
	done
}
