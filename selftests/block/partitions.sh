#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each partition's counts, compared with diskstats.
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

# partition DEVICE: two of 8 MiB each.
partition() {
	printf ',8M\n,8M\n' | sfdisk -q --no-reread --no-tell-kernel "/dev/$1"
	defer dd if=/dev/zero of="/dev/$1" count=1 conv=fsync status=none
	blockdev --rereadpt "/dev/$1"
}

forget_partitions() {
	blockdev --rereadpt "/dev/$1"
}

# assert_partition DISK PARTITION
assert_partition() {
	read -ra D <"/sys/class/block/$2/stat"
	assert_child "$1" partition "$2" read_ios="${D[0]}" read_bytes=$((D[2] * 512)) \
		write_ios="${D[4]}" write_bytes=$((D[6] * 512)) discard_ios="${D[11]}" \
		discard_bytes=$((D[13] * 512)) latency_untimed=0
}

use_two() {
	reads "$1" 10
	writes "$2" 3 8k
}

equal_diskstats() {
	load
	defer forget_partitions nvme0n1
	partition nvme0n1
	run_fio nvme0n1p1 --rw=randrw --bsrange=4k-64k --io_size=2M --fsync=8
	run_fio nvme0n1p2 --rw=write --iodepth=16 --iodepth_batch=16 --io_size=1M
	blkdiscard -f -l 1M /dev/nvme0n1p2 2>/dev/null
	reads nvme0n1 300
	assert_partition nvme0n1 nvme0n1p1
	assert_partition nvme0n1 nvme0n1p2

	forget_partitions nvme0n1
	use_two nvme0n1p1 nvme0n1p2
	assert_child nvme0n1 partition nvme0n1p1 read_ios=10 write_ios=0
	assert_partition nvme0n1 nvme0n1p2
	assert_eq rows "$(wc -l <"$DEBUGFS/devices/nvme0n1/partitions")" 2
}

# counts_on DISK PARTITION PARTITION
counts_on() {
	put "$DEBUGFS/control" reset
	use_two "$2" "$3"
	reads "$1" 1
	assert_child "$1" partition "$2" read_ios=10 read_bytes=40960 write_ios=0 latency_untimed=0
	assert_child "$1" partition "$3" read_ios=0 write_ios=3 write_bytes=24576
	assert_between latency "$(child_value "$1" partition "$2" read_latency_ns)" 1 $((60 * SECOND))
}

older_than_the_module_and_without_iostats() {
	defer forget_partitions vda
	partition vda
	put /sys/block/vda/queue/iostats 0
	defer put /sys/block/vda/queue/iostats 1
	load
	counts_on vda vda1 vda2
}

under_dm() {
	load
	defer forget_partitions vda
	partition vda
	dm_disk top "0 8192 linear /dev/vda2 0"
	reads "$DM" 7
	assert_child vda partition vda2 read_ios=7
	assert_partition vda vda2
}

on_md() {
	load
	null_disk nullb0 memory_backed=1
	null_disk nullb1 memory_backed=1
	md_disk 1 nullb0 nullb1
	partition md0
	counts_on md0 md0p1 md0p2
}

on_a_multipath_head() {
	load
	shared_namespace
	partition "$HEAD"
	counts_on "$HEAD" "${HEAD}p1" "${HEAD}p2"
}

run_cases equal_diskstats older_than_the_module_and_without_iostats under_dm on_md \
	on_a_multipath_head
