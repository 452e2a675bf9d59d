#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is no fault of a disk does not count against it, and no I/O counts twice.
# shellcheck source=selftests/lib/hangs.sh
. "$(dirname "$0")/../lib/hangs.sh"

# Set ORIGIN and CACHE_LEG, and DM to a dm-cache over them that has promoted block 0.
cached_volume() {
	probe brd rd_nr=3 rd_size=16384
	dm_disk origin "0 32768 linear /dev/ram0 0"
	ORIGIN=$DM
	dm_disk fast "0 8192 linear /dev/ram1 0"
	CACHE_LEG=$DM
	modprobe -a dm_cache dm_cache_smq
	dm_disk cached "0 32768 cache /dev/ram2 /dev/$CACHE_LEG /dev/$ORIGIN 128 1 writethrough smq 0"
	defer dmsetup resume origin
	wait_for reads_from_the_cache
}

# The eighth word of the status counts read hits.
reads_from_the_cache() {
	local words

	reads "$DM" 20 512
	read -ra words < <(dmsetup status cached)
	((words[7] > 0))
}

has_written() {
	is_idle "$1" && ((D[4] > $2))
}

# dm-cache sends the bio itself to the cache, and a child of it to the origin.
# If ERRORS is 1, the origin then fails its part.
a_leg_beside_a_stalled_one() {
	local errors=$1 status=0

	load
	cached_volume
	dmsetup suspend --nolockfs origin
	((!errors)) || dmsetup load origin --table "0 32768 error"
	wait_for is_idle "$CACHE_LEG"
	put "$DEBUGFS/control" reset
	dd if=/dev/zero of="/dev/$DM" oflag=direct count=1 bs=4k status=none 2>/dev/null &
	wait_for has_written "$CACHE_LEG" "${D[4]}"
	wait_for holds "$ORIGIN" 'S[in_flight] == 1'
	sleep 1
	assert_stats "$DM" in_flight=1 pending=1
	assert_stats "$CACHE_LEG" in_flight=0 oldest_in_flight_ns=0 pending=0 oldest_pending_ns=0

	dmsetup resume origin
	wait $! || status=$?
	assert_eq "the write's status" $status "$errors"
	assert_stats "$ORIGIN" write_ios=1 write_errors="$errors"
	assert_stats "$DM" write_ios=1 write_errors="$errors"
	assert_between "the volume's latency" "${S[write_latency_ns]?}" $SECOND $((1 << 60))
	assert_stats "$CACHE_LEG" write_ios=1 write_bytes=4096 write_errors=0 errors_ioerr=0 \
		write_service_ns=0 write_latency_ns=0 service_untimed=1 latency_untimed=1 bios_chained=1
	assert_settled "$CACHE_LEG"
}

# One read spans both legs of a stripe, and the first is stalled. Without IOSTATS, md
# on Linux 6.1 sends the bio itself to the second, where its own end cannot be seen.
a_stripe_beside_a_stalled_one() {
	local stalled began

	load
	gated_volume
	stalled=$DM
	dm_disk healthy "0 65536 linear /dev/nullb0 65536"
	md_disk 0 "$stalled" "$DM"
	put /sys/block/md0/queue/iostats "$1"
	defer release
	put "$DEBUGFS/control" reset
	hold
	reads md0 1 128k &
	wait_for holds "$DM" 'S[read_ios]'
	read_clock
	began=$NOW
	sleep 1
	assert_stats "$stalled" pending=1
	assert_stats "$DM" in_flight=0 pending=0 oldest_pending_ns=0
	read_clock
	STALL=$((NOW - began))
	release
	wait $!
	assert_stats "$DM" read_ios=1 read_bytes=65536
	if [[ $RELEASE == 6.1.* && $1 == 0 ]]; then
		assert_stats "$DM" read_latency_ns=0 latency_untimed=1 bios_chained=1
	else
		assert_not_blamed "$DM" "$stalled"
	fi
	assert_settled "$DM"
	assert_settled "$stalled"
}

# a_resubmitted_bio_counts_once LEVEL PARAMETER...: md splits a bio at each chunk, or at
# each 64 MiB of a mirror, and submits the rest to the dm device again.
a_resubmitted_bio_counts_once() {
	local across=(bs=128k count=1 status=none) at=$((65536 - 64))k legs

	load
	null_disk nullb0
	null_disk nullb1
	modprobe dm_raid
	dm_disk array "0 262144 raid $1 $(($# - 1)) ${*:2} 2 - /dev/nullb0 - /dev/nullb1"
	put "$DEBUGFS/control" reset
	dd if="/dev/$DM" of=/dev/null iflag=direct,skip_bytes skip=$at "${across[@]}"
	legs=$(awk '$1 == "read_ios" { n += $2 } END { print n }' "$DEBUGFS"/devices/nullb[01]/stats)
	assert_eq "the legs' reads" "$legs" 2
	dd if=/dev/zero of="/dev/$DM" oflag=direct,seek_bytes seek=$at "${across[@]}"
	assert_stats "$DM" read_ios=1 read_bytes=131072 write_ios=1 write_bytes=131072 \
		service_untimed=0
	assert_settled "$DM"
}

# The bios of one long write of zeroes are chained too, but all are this disk's own.
a_chain_on_one_disk_is_timed() {
	load
	dm_disk zero "0 65536 zero"
	put "$DEBUGFS/control" reset
	taskset -c 0 blkdiscard -f -z -l 16M "/dev/$DM" 2>/dev/null
	holds "$DM" 'S[write_ios] > 2' || fail "the command made no chain"
	assert_stats "$DM" write_bytes=$((16 << 20)) bios_chained=0 latency_untimed=0
}

# DEVICE has done COUNT reads, all timed, and nothing shows a failure.
assert_healthy() {
	assert_stats "$1" read_ios="$2" read_bytes=$(($2 * 4096)) read_errors=0 errors_ioerr=0 \
		errors_again=0
	assert_eq "service times" "$(histogram_count "$1" read_service_ns)" "$2"
	assert_eq latencies "$(histogram_count "$1" read_latency_ns)" "$2"
	assert_eq "series of errors" "$(iotally metrics "$1" | awk '/^iotally_errors/ && $NF')" ""
	assert_settled "$1"
}

# A suspended dm device fails readahead. The reader then asks for its page, and waits.
refused_readahead() {
	load
	gated_volume
	put "$DEBUGFS/control" reset
	hold
	trace_event block/block_bio_complete
	dd if="/dev/$DM" of=/dev/null bs=4k count=1 status=none &
	wait_for grep -q ' RA .*\[-5\]' $TRACING/trace
	wait_for holds "$DM" 'S[in_flight] == 1'
	release
	wait $!
	assert_stats "$DM" refused="$(grep -c ' RA .*\[-5\]' $TRACING/trace)"
	assert_healthy "$DM" 1
}

# io_uring tries each read without waiting for a tag, and then again in a worker.
refused_nowait() {
	local fastest

	load
	gated_volume irqmode=2 completion_nsec=$((20 * MS)) hw_queue_depth=4
	put /sys/block/nullb0/queue/scheduler none
	put /sys/block/nullb0/queue/nomerges 2
	put "$DEBUGFS/control" reset
	run_fio "$DM" --ioengine=io_uring --iodepth=32 --io_size=512k
	assert_healthy "$DM" 128
	assert_between refused "${S[refused]?}" 1 1000
	assert_healthy nullb0 128
	fastest=$(awk '$1 == "read_latency_ns" { print $2; exit }' "$DEBUGFS/devices/$DM/histograms")
	assert_between "the lowest bucket" "$fastest" $((20 * MS)) $((1 << 60))
}

# Readahead that fails on a broken disk is still followed by a read that fails.
a_real_failure_still_counts() {
	load
	dm_disk broken "0 65536 error"
	assert_fails error dd if="/dev/$DM" of=/dev/null bs=4k count=1
	holds "$DM" 'S[read_errors] >= 1 && S[errors_ioerr] == S[read_errors]' || fail "no error shows"
	assert_settled "$DM"
}

run_cases {a_leg,a_stripe}"_beside_a_stalled_one "{0,1} \
	"a_resubmitted_bio_counts_once "{"raid1 0 nosync","raid5_ls 128 nosync","raid0 128"} \
	a_chain_on_one_disk_is_timed refused_readahead refused_nowait a_real_failure_still_counts
