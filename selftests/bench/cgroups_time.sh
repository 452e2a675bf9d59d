#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions to read the cgroups of 4 disks, and to read the disks alone.
set -eu -o pipefail
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

# In microseconds of the guest, which are thousands of instructions. Starting cat is part of it.
time_to_read() {
	local began=${EPOCHREALTIME/./}

	cat "$1" >/dev/null
	echo $((${EPOCHREALTIME/./} - began))
}

mount_cgroups
modprobe null_blk nr_devices=4 irqmode=0
load
echo "Thousands of instructions to read a file of /proc/iotally, on Linux $RELEASE"
printf '%8s %10s %10s\n' cgroups cgroups snapshot
for count in 100 1000; do
	cgroup_reads $CGROUPS $count 8 /dev/nullb{0..3}
	printf '%8d %10d %10d\n' $count "$(time_to_read /proc/iotally/cgroups)" \
		"$(time_to_read /proc/iotally/snapshot)"
done
