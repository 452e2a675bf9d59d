#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The memory of cgroups that are active on 4 disks with 64 CPUs, and the time to read them.
# vm: many
set -eu -o pipefail
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

DISKS=(/dev/nullb{0..3})

# The guest's microseconds, which are thousands of instructions, for one reading of FILE.
time_to_read() {
	local began=${EPOCHREALTIME/./}

	cat "$1" >/dev/null
	echo $((${EPOCHREALTIME/./} - began))
}

# row CGROUPS READS: each cgroup reads that often from each disk. What the kernel itself keeps
# for a cgroup on a disk comes with the first read, so that is done before the module is loaded.
row() {
	local before used rows

	cgroup_reads $CGROUPS "$1" 1 "${DISKS[@]}"
	insmod "$MODULES/iotally.ko"
	cgroup_reads $CGROUPS 1 "$(nproc)" "${DISKS[@]}"
	before=$(kernel_memory)
	cgroup_reads $CGROUPS "$1" "$2" "${DISKS[@]}"
	used=$(($(kernel_memory) - before))
	rows=$(cat "$DEBUGFS"/devices/nullb*/cgroups | grep -c '^cgroup=/c')
	printf '%8d %8d %8d %8d %12d %12d\n' "$1" "$2" "$rows" $((used >> 10)) \
		"$(time_to_read /proc/iotally/cgroups)" "$(time_to_read /proc/iotally/snapshot)"
	rmmod iotally
}

mount_cgroups
modprobe null_blk nr_devices=4 irqmode=0
echo "Cgroups on 4 disks with $(nproc) CPUs, on Linux $RELEASE. Times are in 1,000 instructions."
printf '%8s %8s %8s %8s %12s %12s\n' cgroups reads rows KiB "read cgroups" "read disks"
row 100 8
row 1000 8
