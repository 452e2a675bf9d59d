#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# I/Os, bytes, flushes and merges equal diskstats, on three real drivers.
# shellcheck source=selftests/disks.sh
. "$(dirname "$0")/disks.sh"

direct() {
	reads "$1" 20
	writes "$1" 10 64k
	reads "$1" 1 8M
}

buffered() {
	dd if=/dev/zero of="/dev/$1" bs=1k count=2000 conv=fsync status=none
	dd if="/dev/$1" of=/dev/null bs=64k count=32 skip=100 status=none
}

merged() {
	local before=$((D[1] + D[5] - R[merges])) merges=$((R[merges]))

	run_fio "$1" --rw=rw --size=1M --iodepth=16 --iodepth_batch=16 --iodepth_low=1
	diskstats_gaps "$1"
	assert_between "merges" $((R[merges] - merges)) 1 256
	assert_eq "merges less diskstats" $((D[1] + D[5] - R[merges])) $before
}

synced() {
	local flushes=$((R[flush_ios]))

	dd if=/dev/zero of="/dev/$1" bs=4k count=5 oflag=direct,dsync status=none
	sync "/dev/$1"
	read_raw "$1"
	assert_between "flushes" $((R[flush_ios] - flushes)) 1 100
}

discarded() {
	blkdiscard -f -l 8M -p 1M "/dev/$1" 2>/dev/null
	blkdiscard -fz -l 1M "/dev/$1" 2>/dev/null
	holds "$1" 'S[discard_bytes] == 8 << 20'
}

ext4() {
	mkfs.ext4 -qF -E lazy_itable_init=0 "/dev/$1" 16M >/dev/null
	mount "/dev/$1" /mnt
	dd if=/dev/zero of=/mnt/file bs=16k count=10 oflag=dsync status=none
	cp -r "$TOP/driver" /mnt
	umount /mnt
}

equals_diskstats() {
	local disk=$1 workload

	load
	if [[ $disk == sda ]]; then
		scsi_disk lbpu=1 lbpws=1
	else
		mark "$disk"
	fi
	put "/sys/block/$disk/queue/scheduler" "$2"
	defer put "/sys/block/$disk/queue/scheduler" none
	for workload in direct buffered merged synced discarded ext4; do
		$workload "$disk"
		assert_diskstats "$disk" "after $workload"
	done
	assert_settled "$disk"
	assert_stats "$disk" service_untimed=0 wait_untimed=0
}

counts_with_iostats_off() {
	load
	null_disk nullb0 no_sched=1
	reads nullb0 1
	put /sys/block/nullb0/queue/iostats 0
	put "$DEBUGFS/control" reset
	reads nullb0 50
	assert_stats nullb0 read_ios=50 read_bytes=204800 service_untimed=0 wait_untimed=50
	assert_settled nullb0
}

ignores_passthrough() {
	load
	scsi_disk
	put "$DEBUGFS/control" reset
	put /sys/block/sda/device/rescan 1
	assert_stats sda read_ios=0 write_ios=0 in_flight=0
}

an_empty_write_is_in_no_histogram() {
	load
	sync /dev/nvme0n1
	assert_stats nvme0n1 write_ios=1 write_bytes=0 flush_ios=1 service_untimed=0
	assert_eq "timed writes" "$(histogram_count nvme0n1 write_service_ns)" 0
	assert_eq "timed flushes" "$(histogram_count nvme0n1 flush_service_ns)" 1
}

with_scsi "equals_diskstats sda "{none,mq-deadline} ignores_passthrough
run_cases "equals_diskstats "{nvme0n1,vda}" "{none,mq-deadline} counts_with_iostats_off \
	an_empty_write_is_in_no_histogram "${CASES[@]}"
