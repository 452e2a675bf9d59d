#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Readers walk a disk's tags for the gauges, while the kernel replaces and frees them.
# shellcheck source=selftests/lib/hangs.sh
. "$(dirname "$0")/../lib/hangs.sh"

DEPTH=8

# Until it is killed: the gauges of each disk show no more than fio can have submitted,
# and nothing older than the case. Disks may come and go.
watch_gauges() {
	local disk stats name value rounds=0 seen=0

	trap 'echo $rounds $seen; exit' TERM
	while ((++rounds)); do
		for disk in nullb0 nullb1; do
			# Under "set -e", a $(<file) that fails ends the shell even before "||".
			stats=$(cat "$DEBUGFS/devices/$disk/stats" 2>/dev/null) || continue
			read_clock
			while read -r name value; do
				case $name in
				pending)
					assert_between "$disk $name" "$value" 0 "$1"
					seen=$((seen + !!value))
					;;
				oldest_pending_ns | frozen_ns)
					assert_between "$disk $name" "$value" 0 $((NOW - BEFORE))
					;;
				esac
			done <<<"$stats"
		done
	done
}

# watched LIMIT COMMAND...
watched() {
	local watcher seen

	background watch_gauges "$1" >"$TMP/watched"
	watcher=$PID
	"${@:2}"
	kill $watcher
	wait $watcher
	read -r _ seen <"$TMP/watched"
	assert_between "readings that showed I/O" "$seen" 1 $((1 << 60))
}

# Two disks of four tags a queue. SHARING is what they have in common.
begin() {
	local options=(irqmode=2 completion_nsec=$((20 * MS)) hw_queue_depth=4 submit_queues=2)

	read_clock
	BEFORE=$NOW
	load
	case $1 in
	tags) options+=(shared_tags=1) ;;
	bitmap) options+=(shared_tags=1 shared_tag_bitmap=1) ;;
	esac
	probe null_blk nr_devices=0 "${options[@]}"
	null_disk nullb0
	null_disk nullb1
	background run_forever nullb1
}

run_forever() {
	exec fio --thread --direct=1 --ioengine=libaio --iodepth=$DEPTH --rw=randread --time_based \
		--runtime=2h --eta=never --output=/dev/null --filename="/dev/$1" --name=job &>/dev/null
}

# More requests than the scheduler began with make it allocate new tags.
reshape() {
	local queue=/sys/block/nullb0/queue scheduler requests

	for scheduler in mq-deadline kyber; do
		put $queue/scheduler $scheduler
		for requests in 4 256 16 512; do
			put $queue/nr_requests $requests
			progress nullb0
		done
	done
	put $queue/scheduler none
	progress nullb0
}

# A reader may count a tag and then its successor, so the limit is not the depth.
schedulers_and_nr_requests() {
	begin "$1"
	watched $((4 * DEPTH)) stress nullb0 repeat 3 reshape
}

# The requests of one disk are in the tags that the other is read through.
remove_under_load() {
	local power=/sys/kernel/config/nullb/nullb0/power

	put /sys/block/nullb0/queue/scheduler "$1"
	read_each /dev/nullb0{,,,,,,,} &>/dev/null &
	wait_for has_work nullb0 $!
	put $power 0
	wait $! || true
	put $power 1
}

has_work() {
	! is_idle "$1" || ! kill -0 "$2" 2>/dev/null
}

remove_with_each_scheduler() {
	remove_under_load none
	remove_under_load mq-deadline
}

removal() {
	begin "$1"
	background pester >/dev/null
	watched $((4 * DEPTH)) repeat 10 remove_with_each_scheduler
	reads nullb0 1
	assert_settled nullb0
}

run_cases {schedulers_and_nr_requests,removal}" "{nothing,tags,bitmap}
