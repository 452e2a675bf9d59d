# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What tests of waiting I/O source: cgroups.sh, and ways to hold I/O up and see that it shows.

# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "${BASH_SOURCE[0]}")/cgroups.sh"

HOLD_QUEUE=/sys/kernel/debug/hold_queue

# Set NOW, in nanoseconds, from a clock that is not the module's.
read_clock() {
	NOW=${EPOCHREALTIME/./}000
}

load_hold_queue() {
	[[ ! -d $HOLD_QUEUE ]] || return 0
	insmod "$MODULES/selftests/modules/hold_queue.ko"
	defer unload hold_queue
}

# hold_queue freeze|quiesce DEVICE: until release_queue.
hold_queue() {
	load_hold_queue
	echo "/dev/$2" >"$HOLD_QUEUE/$1" &
	HOLDER=$!
	defer release_queue
	wait_for has_changed $HOLD_QUEUE/held 0
}

# Bash would run a handler for any other signal, and write again.
release_queue() {
	[[ $HOLDER ]] || return 0
	{ kill -KILL "$HOLDER" && wait "$HOLDER"; } 2>/dev/null || true
	HOLDER=''
}

# start_reads DEVICE...: one read of each, until finish_reads. They were submitted
# between the times BEFORE and AFTER.
start_reads() {
	read_clock
	BEFORE=$NOW
	rm -f "$TMP/submitted"
	read_each "${@/#//dev/}" >"$TMP/submitted" &
	READER=$!
	wait_for test -s "$TMP/submitted"
	read_clock
	AFTER=$NOW
}

finish_reads() {
	wait "$READER"
}

# assert_pending DEVICE COUNT: those reads show, and are as old as they are, although
# nothing has looked at them for a second. Sets STALL to their least possible age.
assert_pending() {
	sleep 1
	read_clock
	STALL=$((NOW - AFTER))
	assert_stats "$1" pending="$2"
	read_clock
	assert_between "$1 oldest_pending_ns" "${S[oldest_pending_ns]?}" $STALL $((NOW - BEFORE))
}

# assert_stall_counted DEVICE COUNT: since the reset it has done those reads, and their
# latency holds the stall.
assert_stall_counted() {
	assert_settled "$1"
	assert_stats "$1" read_ios="$2" read_errors=0 latency_untimed=0
	read_clock
	assert_between "$1 read_latency_ns" "${S[read_latency_ns]?}" $(($2 * STALL)) \
		$(($2 * (NOW - BEFORE)))
}

# start_limited_reads DEVICE...: as start_reads, in a cgroup whose limit they do not reach.
start_limited_reads() {
	mount_cgroups
	make_cgroup limited
	limit limited "$1" rbps=1000000000
	put $CGROUPS/limited/cgroup.procs $BASHPID
	defer put $CGROUPS/cgroup.procs $BASHPID
	start_reads "$@"
}

# The stall is in the latency of that cgroup on DEVICE, and not in its time under io.max.
assert_not_throttled() {
	assert_child "$1" cgroup /limited read_latency_ns="${S[read_latency_ns]?}"
	assert_between "$1 read_throttled_ns" \
		"$(child_value "$1" cgroup /limited read_throttled_ns)" 1 $((STALL - 1))
}

# assert_not_blamed DEVICE UPPER: its reads took less than those of UPPER, by the stall.
assert_not_blamed() {
	local upper

	read_stats "$2"
	upper=${S[read_latency_ns]?}
	read_stats "$1"
	assert_between "$1 read_latency_ns" "${S[read_latency_ns]?}" 1 $((upper - STALL))
}

# The dm-multipath device DM over nullb0, which queues while it has no path.
queueing_multipath() {
	null_disk nullb0
	modprobe -a dm_multipath dm_round_robin
	dm_disk paths "0 65536 multipath 1 queue_if_no_path 0 1 1 round-robin 0 1 1 /dev/nullb0 1"
	defer reinstate_path
}

fail_path() { dmsetup message paths 0 fail_path /dev/nullb0; }
reinstate_path() { dmsetup message paths 0 reinstate_path /dev/nullb0; }

# The dm-linear device DM over nullb0, whose I/O hangs between "hold" and "release".
# shellcheck disable=SC2120 # most callers have no settings
gated_volume() {
	null_disk nullb0 "$@"
	dm_disk gate "0 65536 linear /dev/nullb0 0"
	defer release
}

# DEVICE was frozen after the time BEFORE, and frozen_ns grows with the clock.
assert_frozen() {
	local first

	read_stats "$1"
	first=${S[frozen_ns]?}
	assert_between "the first frozen_ns" "$first" 1 $((1 << 60))
	sleep 0.5
	read_stats "$1"
	read_clock
	assert_between frozen_ns "${S[frozen_ns]?}" $((first + SECOND / 2)) $((NOW - BEFORE))
}
