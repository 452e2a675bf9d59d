#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A bio counts once, however often dm hands parts of it back. The debug kernel has no thin pools.
# kernels: 6.1 6.12 backports
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

pool_table() {
	echo "0 $1 thin-pool /dev/meta /dev/data 128 0 1 skip_block_zeroing"
}

is_full() {
	[[ $(dmsetup status pool) == *out_of_data_space* ]]
}

# The pool has room for one of the write's four blocks. The others wait through two suspensions.
on_a_full_thin_volume() {
	local write

	load
	null_disk meta memory_backed=1 size=16
	null_disk data memory_backed=1 size=16
	modprobe dm_thin_pool no_space_timeout=0
	dm_disk pool "$(pool_table 128)"
	dmsetup message pool 0 create_thin 0
	dm_disk thin "0 65536 thin /dev/$DM 0"
	put "$DEBUGFS/control" reset
	trace_event block/block_bio_queue
	writes "$DM" 1 256k &
	write=$!
	wait_for is_full
	for _ in 1 2; do
		dmsetup suspend --noflush --nolockfs thin
		dmsetup resume thin
	done
	assert_stats "$DM" pending=1
	dmsetup load pool --table "$(pool_table 1024)"
	dmsetup resume pool
	wait $write
	assert_between "bios that the kernel queued on the volume" \
		"$(grep -c "block_bio_queue: $(tr : , <"/sys/block/$DM/dev") W" $TRACING/trace)" 2 10
	assert_stats "$DM" write_ios=1 write_bytes=262144
	assert_settled "$DM"
}

run_cases on_a_full_thin_volume
