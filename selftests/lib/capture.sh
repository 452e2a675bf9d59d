# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests of iotally trace -o. Source it after disks.sh and tracer.sh.

begin() {
	cd "$TMP" || exit
	load
}

# tally FILE [ARGUMENT...]: set CAPTURED and LOST from its lines, which stay in the file "lines".
tally() {
	iotally trace -f "$@" >lines 2>messages || fail "$(<messages)"
	# shellcheck disable=SC2034 # for the caller
	read -r CAPTURED LOST < <(awk '/^#/ { lost += $2; next } NR > 1 { n++ } END { print n + 0, lost + 0 }' lines)
}

# The reads, writes, discards and flushes of the idle DEVICE, by diskstats.
disk_ios() {
	wait_for is_idle "$1"
	echo $((D[0] + D[4] + D[11] + D[15]))
}

# The same by the module's counters.
counted_ios() {
	read_stats "$1"
	echo $((${S[read_ios]?} + ${S[write_ios]?} + ${S[discard_ios]?} + ${S[flush_ios]?}))
}

# is_longer FILE BYTES
is_longer() {
	(($(stat -c %s "$1") > $2))
}
