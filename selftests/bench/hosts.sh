#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions added to a read through partitions, volumes, cgroups and multipath.
# vm: icount
set -eu -o pipefail
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

# both DEVICE: back to back, and 4,000 a second.
both() {
	echo "$(ioloop sync "/dev/$1" 5000) $(ioloop paced "/dev/$1" 300)"
}

# Too few reads to earn the cgroup its per-CPU counters.
few() {
	echo "$(ioloop sync "/dev/$1" 100) $(ioloop paced "/dev/$1" 60)"
}

# The first reads earn the cgroup its per-CPU counters.
waiting() {
	ioloop async "/dev/$1" 2500 >/dev/null
	echo "$(ioloop async "/dev/$1" 1000) $(ioloop paced-async "/dev/$1" 300)"
}

# row TITLE OBSERVER COMMAND...
row() {
	local base cost

	read -ra base < <("${@:3}")
	"start_$2"
	read -ra cost < <("${@:3}")
	"stop_$2"
	printf '%-48s %8d %+8d %+8d\n' "$1" "${base[0]}" $((cost[0] - base[0])) $((cost[1] - base[1]))
}

start_iotally() {
	insmod "$MODULES/iotally.ko"
}

stop_iotally() {
	rmmod iotally
}

start_bpf() {
	"$TOP/build/attach" "$TOP/build/cgroups.bpf.o" /sys/fs/bpf/tuned
}

has_no_program() {
	[[ ! $(bpftool prog) =~ tracing ]]
}

stop_bpf() {
	rm /sys/fs/bpf/tuned
	wait_for has_no_program
}

mount -t bpf bpf /sys/fs/bpf
mount_cgroups
make_cgroup app
null_disk nullb0 irqmode=1
blkpg add /dev/nullb0 1 2048 1048576

echo "Instructions per 4 KiB direct read on Linux $RELEASE"
printf '%-48s %8s %8s %8s\n' '' itself added paced
row "null_blk, root cgroup" iotally both nullb0
row "a partition of it, from a cgroup" iotally in_cgroup app both nullb0p1
row "  the same, tuned eBPF with cgroups" bpf in_cgroup app both nullb0p1
row "  the same, iotally, a quiet cgroup" iotally in_cgroup app few nullb0p1
row "NVMe" iotally waiting nvme0n1
dm_disk linear "0 65536 linear /dev/nullb0 0"
row "dm-linear on null_blk, from a cgroup" iotally in_cgroup app both "$DM"
row "  the same, a quiet cgroup" iotally in_cgroup app few "$DM"
row "null_blk, root cgroup, beside that volume" iotally both nullb0
dmsetup remove linear
shared_namespace
row "NVMe multipath" iotally waiting "$HEAD"
