# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The machine that the benchmarks of the history record: 4 busy disks and 120 idle ones.
# A benchmark has its guest to itself, so nothing is taken down but the processes.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "${BASH_SOURCE[0]}")/disks.sh"

# shellcheck disable=SC2034 # for the benchmarks
HISTORY=$TMP/history
CGROUPS=$TMP/cgroups

# many_disks PARAMETER...: of null_blk.
many_disks() {
	local own=(/sys/block/*)

	DEFERRED=()
	trap 'jobs -p | xargs -r kill' EXIT
	mkdir -p "$CGROUPS"
	mount -t cgroup2 cgroups "$CGROUPS"
	put "$CGROUPS/cgroup.subtree_control" +io
	probe null_blk nr_devices=$((124 - ${#own[@]})) irqmode=2 "$@"
	load
}

# Until stop_fio, fio reads and writes blocks of several sizes.
busy_disks() {
	start_fio nullb0 --nice=19 --bsrange=4k-64k --iodepth=32 \
		--filename=/dev/nullb0:/dev/nullb1:/dev/nullb2:/dev/nullb3
}

# Each of 100 cgroups reads or writes one of the 4 disks without pause.
busy_cgroups() {
	local i disk operands pids=()

	mkdir "$CGROUPS"/service-{0..99}
	for i in {0..99}; do
		disk=/dev/nullb$((i % 4)) operands=(if="$disk" iflag=direct of=/dev/null)
		((i / 4 % 2)) || operands=(if=/dev/zero of="$disk" oflag=direct)
		background nice -n 19 dd "${operands[@]}" bs=4k
		# Or the first would keep the rest from starting.
		kill -STOP "$PID"
		put "$CGROUPS/service-$i/cgroup.procs" "$PID"
		pids+=("$PID")
	done
	kill -CONT "${pids[@]}"
	wait_for has_busy_cgroups /proc/iotally/cgroups
}

has_busy_cgroups() {
	(($(grep -c '^child-scope .* name=/service-' "$1") >= 100))
}

# show_size TITLE INTERVAL. A first snapshot is stored whole. The service has one in 120,
# and this has twice as many.
show_size() {
	local count=60

	iotally record --cgroups --keep 7d -o "$TMP/sized" "$2" $((count - 1))
	iotally record --cgroups -o "$TMP/text" -- true
	printf '%-44s %8d bytes, and %d as text\n' "$1" $(($(du -sB1 "$TMP/sized" | cut -f1) / count)) \
		$(($(stat -c %s "$TMP/text") / 2))
}
