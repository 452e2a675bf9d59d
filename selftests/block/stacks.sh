#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bio-based devices, in stacks whose answer is known.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

MIB=$((1 << 20))
KEY=$(printf %032d 1)$(printf %032d 2)

two_disks() {
	load
	null_disk nullb0 memory_backed=1
	null_disk nullb1 memory_backed=1
}

# DEVICE counts bios as they were submitted, however it splits them.
assert_counts_bios() {
	put "$DEBUGFS/control" reset
	writes "$1" 4 256k
	reads "$1" 10
	assert_stats "$1" write_ios=4 write_bytes=$MIB read_ios=10 read_bytes=40960 \
		read_errors=0 read_wait_ns=absent merges=absent
	assert_match sizes "$(<"$DEBUGFS/devices/$1/histograms")" "write_size_bytes 262144 4"
}

assert_times_bios() {
	assert_counts_bios "$1"
	assert_stats "$1" service_untimed=0
	assert_eq "timed writes" "$(histogram_count "$1" write_service_ns)" 4
	assert_settled "$1"
}

dm_targets() {
	local table

	two_disks
	for table in $'0 100 linear /dev/nullb0 0\n100 65436 linear /dev/nullb1 0' \
		"0 65536 striped 2 64 /dev/nullb0 0 /dev/nullb1 0" \
		"0 65536 crypt aes-xts-plain64 $KEY 0 /dev/nullb0 0" \
		"0 65536 delay /dev/nullb0 0 1"; do
		dmsetup create target <<<"$table"
		assert_times_bios dm-0
		dmsetup remove target
	done
}

a_flush_is_an_empty_write_too() {
	load
	dm_disk top "0 65536 linear /dev/nvme0n1 0"
	sync "/dev/$DM"
	assert_stats "$DM" flush_ios=1 write_ios=1 write_bytes=0
	assert_stats nvme0n1 flush_ios=1 write_ios=1
	blkdiscard -f -l 1M "/dev/$DM" 2>/dev/null
	assert_stats "$DM" discard_ios=1 discard_bytes=$MIB
	assert_settled "$DM"
}

errors_show_on_their_layer() {
	load
	dm_disk broken "0 65536 error"
	assert_fails error reads "$DM" 1
	assert_stats "$DM" read_ios=1 read_errors=1 errors_ioerr=1
	assert_settled "$DM"
}

raid0() {
	two_disks
	md_disk 0 nullb0 nullb1
	assert_times_bios md0
	assert_stats nullb0 write_bytes=$((MIB / 2))
	assert_stats nullb1 write_bytes=$((MIB / 2))
}

raid1() {
	load
	null_disk nullb0
	null_disk nullb1
	md_disk 1 nullb0 nullb1
	assert_times_bios md0
	put "$DEBUGFS/control" reset
	perf_stat -e iotally/write_bytes/,iotally/md0.write_bytes/ -- \
		dd if=/dev/zero of=/dev/md0 oflag=direct bs=1M count=100 status=none
	assert_eq "the total, and the array" "$(perf_column)" "$((200 * MIB)) $((100 * MIB))"
	assert_stats md0 write_bytes=$((100 * MIB))
	assert_stats nullb0 write_bytes=$((100 * MIB))
	assert_stats nullb1 write_bytes=$((100 * MIB))
}

the_total_leaves_out_stacked_disks() {
	load
	gated_disk
	perf_stat -e "iotally/read_ios/,iotally/$LOOP.read_ios/,iotally/$DM.read_ios/" -- \
		dd if="/dev/$LOOP" of=/dev/null iflag=direct bs=4k count=10 status=none
	assert_eq counts "$(perf_column)" "10 10 10"
}

ram_disks() {
	probe zram
	probe brd rd_nr=1 rd_size=16384
	put /sys/block/zram0/disksize 16M
	load
	assert_times_bios zram0
	assert_times_bios ram0
}

# Linux 6.1 hands a page to these drivers without a bio. Then the count is absent.
page_io_is_right_or_absent() {
	probe brd rd_nr=1 rd_size=16384
	load
	mkswap -q /dev/ram0
	swapon /dev/ram0
	defer swapoff /dev/ram0
	put "$DEBUGFS/control" reset
	pageout 16
	if [[ $RELEASE == 6.1.* ]]; then
		assert_stats ram0 write_bytes=absent in_flight=absent
	else
		assert_stats ram0 write_bytes=65536 in_flight=0
	fi
}

# Linux 6.1 passes the bio itself to a member, and the array sees no completion.
redirected_bios_are_no_hang() {
	two_disks
	md_disk 0 nullb0 nullb1
	put /sys/block/md0/queue/iostats 0
	put "$DEBUGFS/control" reset
	reads md0 10
	assert_stats md0 read_ios=10 read_bytes=40960
	if [[ $RELEASE == 6.1.* ]]; then
		assert_stats md0 read_service_ns=absent in_flight=absent
	else
		assert_eq "timed reads" "$(histogram_count md0 read_service_ns)" 10
		assert_settled md0
	fi
}

a_full_table_shows() {
	load bio_slots=16
	gated_disk
	dm_disk top "0 65536 linear /dev/$LOOP 0"
	defer release
	put "$DEBUGFS/control" "disable device=dm-0"
	hold
	background run_fio "$DM" --iodepth=20 --iodepth_batch=20 --io_size=80k
	wait_for holds "$DM" 'S[bios_untracked] == 4'
	assert_stats "$DM" in_flight=16
	release
	wait "$PID"
	assert_stats "$DM" read_ios=20 read_bytes=81920 bios_untracked=4 service_untimed=4
	assert_settled "$DM"
}

run_cases dm_targets a_flush_is_an_empty_write_too errors_show_on_their_layer raid0 raid1 \
	the_total_leaves_out_stacked_disks ram_disks page_io_is_right_or_absent \
	redirected_bios_are_no_hang a_full_table_shows
