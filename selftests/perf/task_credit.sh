#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A task gets each of its bios once, also where the kernel holds or copies them.
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

# held_by_io_max LIMIT: a worker of the kernel submits what was held.
held_by_io_max() {
	local read_20=(dd if=/dev/disk of=/dev/null iflag=direct bs=4k count=20 status=none)

	load
	mount_cgroups
	make_cgroup slow
	null_disk disk
	limit slow disk "$1"
	in_cgroup slow perf_stat -e iotally_task/read_bios/ -e iotally_task/read_bytes/ -- \
		fio --thread --name=job --filename=/dev/disk --direct=1 --ioengine=libaio --iodepth=4 \
		--rw=read --size=80k --output=/dev/null
	assert_eq "counts" "$(perf_column)" "20 $((20 * 4096))"
	assert_between "time held" "$(child_value disk cgroup /slow read_throttled_ns)" $((100 * MS)) $((1000 * SECOND))
	[[ $1 == riops* || $GUEST_ARCH == s390x ]] ||
		assert_match "profile" "$(in_cgroup slow iotally profile -- "${read_20[@]}" 2>&1)" " 20 bios and 80KiB "
}

dm_raid() {
	local total=$((16 << 20))

	load
	null_disk left
	null_disk right
	probe dm_raid
	dm_disk mirror "0 262144 raid raid1 2 0 nosync 2 - /dev/left - /dev/right"
	perf_stat -e iotally_task/write_bytes/ -e "iotally_task/write_bytes,dev=$(device_key left id)/" -- \
		dd if=/dev/zero of="/dev/$DM" oflag=direct bs=4M count=4 status=none
	assert_eq "bytes at the top, and on one leg" "$(perf_column)" "$total $total"
}

run_cases "held_by_io_max riops=10" "held_by_io_max rbps=40960" dm_raid
