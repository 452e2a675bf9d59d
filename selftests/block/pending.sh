#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# I/O that waits where the driver does not have it: pending, oldest_pending_ns and frozen_ns.
# shellcheck source=selftests/lib/hangs.sh
. "$(dirname "$0")/../lib/hangs.sh"

multipath_without_a_path() {
	load
	queueing_multipath
	put "$DEBUGFS/control" reset
	fail_path
	start_reads "$DM" "$DM"
	assert_pending "$DM" 2
	assert_stats nullb0 pending=0 read_ios=0
	reinstate_path
	finish_reads
	assert_stall_counted "$DM" 2
	assert_not_blamed nullb0 "$DM"
}

# Of five reads, the driver has one.
in_a_scheduler() {
	load
	null_disk nullb0
	dm_disk gate "0 65536 linear /dev/nullb0 0"
	probe loop max_loop=0 hw_queue_depth=1
	loop_disk "/dev/$DM"
	defer release
	put "/sys/block/$LOOP/queue/scheduler" "$1"
	put "/sys/block/$LOOP/queue/nr_requests" 16
	put "$DEBUGFS/control" reset
	hold
	start_reads "$LOOP"{,,,,}
	assert_pending "$LOOP" 5
	assert_stats "$LOOP" in_flight=1 frozen_ns=0
	release
	finish_reads
	assert_stall_counted "$LOOP" 5
}

# The two disks share their tags, and only one of them waits.
behind_a_quiesced_queue() {
	load
	probe null_blk nr_devices=2 shared_tags=1 shared_tag_bitmap="$2" submit_queues=2
	put /sys/block/nullb0/queue/scheduler "$1"
	put /sys/block/nullb1/queue/scheduler "$1"
	put "$DEBUGFS/control" reset
	hold_queue quiesce nullb0
	start_reads nullb0{,,}
	reads nullb1 5
	assert_pending nullb0 3
	assert_stats nullb0 in_flight=0 frozen_ns=0
	assert_stats nullb1 pending=0 oldest_pending_ns=0
	release_queue
	finish_reads
	assert_stall_counted nullb0 3
}

# With neither iostats nor a scheduler a request has no time, so it ages from the first look.
without_timestamps() {
	load
	null_disk nullb0
	put /sys/block/nullb0/queue/scheduler none
	put /sys/block/nullb0/queue/iostats 0
	put "$DEBUGFS/control" reset
	hold_queue quiesce nullb0
	start_reads nullb0 nullb0
	assert_stats nullb0 pending=2
	read_clock
	AFTER=$NOW
	assert_pending nullb0 2
	release_queue
	finish_reads
	assert_stall_counted nullb0 2
}

# A bio-based device keeps the bios, and a request-based one stops its queue.
behind_a_suspended() {
	load
	$1
	put "$DEBUGFS/control" reset
	dmsetup suspend --nolockfs --noflush "$2"
	defer dmsetup resume "$2"
	start_reads "$DM" "$DM"
	assert_pending "$DM" 2
	assert_stats nullb0 pending=0
	dmsetup resume "$2"
	finish_reads
	assert_stall_counted "$DM" 2
	assert_not_blamed nullb0 "$DM"
}

# The kernel stamps a bio anew as dm resubmits it. Bios that are traced or limited have notes.
a_noted_bio_keeps_its_wait() {
	load
	gated_volume
	put "$DEBUGFS/control" reset
	hold
	if [[ $1 == traced ]]; then
		trace_event iotally/iotally_complete
		start_reads "$DM"
	else
		start_limited_reads "$DM"
	fi
	defer release
	assert_pending "$DM" 1
	release
	finish_reads
	assert_stall_counted "$DM" 1
	[[ $1 == traced ]] || assert_not_throttled "$DM"
}

# The second time, it does not remember the first.
a_frozen_queue_shows() {
	load
	null_disk nullb0
	put "$DEBUGFS/control" reset
	for _ in first second; do
		assert_stats nullb0 frozen_ns=0
		read_clock
		BEFORE=$NOW
		hold_queue freeze nullb0
		reads nullb0 1 &
		assert_frozen nullb0
		assert_stats vda frozen_ns=0
		release_queue
		wait $!
	done
	assert_stats nullb0 frozen_ns=0 read_ios=2
	assert_settled nullb0
}

# Writing this file freezes the queue, and waits for the read with the queue's locks held.
a_hang_shows_while_a_freeze_waits() {
	load
	gated_disk
	put "/sys/block/$LOOP/queue/scheduler" "$1"
	put "$DEBUGFS/control" reset
	hold
	start_reads "$LOOP"
	put "/sys/block/$LOOP/queue/$2" "$3" &
	wait_for holds "$LOOP" 'S[frozen_ns]'
	assert_pending "$LOOP" 1
	assert_frozen "$LOOP"
	release
	finish_reads
	wait $!
	assert_stall_counted "$LOOP" 1
}

run_cases multipath_without_a_path "in_a_scheduler "{mq-deadline,kyber} \
	"behind_a_quiesced_queue "{none,mq-deadline}" "{0,1} without_timestamps \
	"behind_a_suspended "{"gated_volume gate","queueing_multipath paths"} \
	"a_noted_bio_keeps_its_wait "{traced,limited} a_frozen_queue_shows \
	"a_hang_shows_while_a_freeze_waits "{"none scheduler mq-deadline","mq-deadline nr_requests 16"}
