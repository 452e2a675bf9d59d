#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# File systems whose device number is no disk's: a btrfs on two disks, and an overlay on that.
# kernels: 6.12
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

every_disk_of_the_file_system() {
	local dir

	cd "$TMP" || exit
	load
	null_disk left memory_backed=1
	null_disk right memory_backed=1
	modprobe btrfs
	mkfs.btrfs -qK -m single -d single /dev/left /dev/right >/dev/null
	mkdir mnt lower merged
	mount -o device=/dev/right /dev/left mnt
	defer umount "$TMP/mnt"
	mkdir mnt/{upper,work}
	mount -t overlay -o "lowerdir=lower,upperdir=$TMP/mnt/upper,workdir=$TMP/mnt/work" none merged
	defer umount "$TMP/merged"
	for dir in mnt/upper merged; do
		assert_eq "the note" "$(iotally stat $dir 2>&1 >/dev/null)" "iotally: $dir is on left, right"
	done
	assert_eq "mount points" "$(iotally list left right | grep -c " $TMP/mnt$")" 2
}

run_cases every_disk_of_the_file_system
