# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The case that compares a disk with diskstats after each kind of I/O.

# shellcheck source=selftests/lib/disks.sh
. "$(dirname "${BASH_SOURCE[0]}")/disks.sh"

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
	local before=$((D[1] + D[5] - ${R[merges]?})) merges=${R[merges]?}

	run_fio "$1" --rw=rw --size=1M --iodepth=16 --iodepth_batch=16 --iodepth_low=1
	diskstats_gaps "$1"
	assert_between "merges" $((${R[merges]?} - merges)) 1 256
	assert_eq "merges less diskstats" $((D[1] + D[5] - ${R[merges]?})) $before
}

synced() {
	local flushes=${R[flush_ios]?}

	dd if=/dev/zero of="/dev/$1" bs=4k count=5 oflag=direct,dsync status=none
	sync "/dev/$1"
	read_raw "$1"
	assert_between "flushes" $((${R[flush_ios]?} - flushes)) 1 100
}

discarded() {
	blkdiscard -f -l 8M -p 1M "/dev/$1" 2>/dev/null
	blkdiscard -fz -l 1M "/dev/$1" 2>/dev/null
	holds "$1" 'S[discard_bytes] == 8 << 20'
}

ext4() {
	mkfs.ext4 -qF -E lazy_itable_init=0 "/dev/$1" 16M >/dev/null
	mkdir "$TMP/mount"
	mount "/dev/$1" "$TMP/mount"
	dd if=/dev/zero of="$TMP/mount/file" bs=16k count=10 oflag=dsync status=none
	cp -r "$TOP/docs" "$TOP/include" "$TMP/mount"
	umount "$TMP/mount"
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
