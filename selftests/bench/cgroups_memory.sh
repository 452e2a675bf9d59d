#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The memory of 1,000 cgroups that are active on 4 disks, with 64 CPUs.
# vm: many
set -eu -o pipefail
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

DISKS=(/dev/nullb{0..3})

row() {
	printf '%-50s %6d %6d\n' "$1" $((($(kernel_memory) - BEFORE) >> 10)) \
		"$(cat "$DEBUGFS"/devices/nullb*/cgroups | grep -c '^cgroup=/c')"
}

mount_cgroups
modprobe null_blk nr_devices=4 irqmode=0
# What the kernel keeps for a cgroup on a disk, and iotally for a CPU on a disk, comes first.
cgroup_reads $CGROUPS 1000 1 "${DISKS[@]}"
load
for ((cpu = 0; cpu < $(nproc); cpu++)); do
	taskset -c $cpu head -qc1 "${DISKS[@]}" >/dev/null
done
BEFORE=$(kernel_memory)

echo "Kernel memory for cgroups on 4 disks, on Linux $RELEASE with $(nproc) CPUs"
printf '%-50s %6s %6s\n' '' KiB rows
cgroup_reads $CGROUPS 1000 2 "${DISKS[@]}"
row "1,000 cgroups"
for _ in {1..6}; do
	cgroup_reads $CGROUPS 1 2400 "${DISKS[@]}"
done
row "and one of them busy on every CPU"
sleep 10
row "ten seconds after it has stopped"
put /proc/iotally/control reset
row "and a reset"
