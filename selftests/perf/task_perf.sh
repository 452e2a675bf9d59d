#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The iotally_task PMU under perf stat.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

export -f reads writes

# count "EVENT[@DISK]..." ARGUMENT...: run perf stat, and set COUNTS to its values.
count() {
	local event events=()

	for event in $1; do
		[[ $event != *@* ]] || event=${event%@*},dev=$(device_key "${event#*@}" id)
		events+=(-e "iotally_task/$event/")
	done
	perf_stat "${events[@]}" "${@:2}"
	COUNTS=$(perf_column 1)
}

# Return once someone else has written to the disk "shared" a hundred times.
yield_to_neighbour() {
	local before now

	read -ra before </sys/block/shared/stat
	while read -ra now </sys/block/shared/stat && ((now[4] < before[4] + 100)); do
		sleep 0.01
	done
}
export -f yield_to_neighbour

start_neighbour() {
	null_disk shared size=1048576
	background dd if=/dev/zero of=/dev/shared oflag=direct bs=512 status=none
}

children_but_no_neighbour() {
	load
	start_neighbour
	count "write_bios write_bytes read_bios read_bytes" -- \
		bash -c 'writes shared 10; yield_to_neighbour; (writes shared 5 8k & reads shared 7; wait)'
	assert_eq "counts" "$COUNTS" "15 $((80 << 10)) 7 $((28 << 10))"
}

# Only the write between the two messages falls into the measurement.
target() {
	writes shared 3
	echo ready >"$TMP/from"
	read -r <"$TMP/to"
	yield_to_neighbour
	writes shared 20
	echo finished >"$TMP/from"
	exec sleep infinity
}

running_process() {
	load
	start_neighbour
	mkfifo "$TMP/to" "$TMP/from"
	background target
	read -r <"$TMP/from"
	count "write_bios write_bytes" -p "$PID" -- sh -c "echo >$TMP/to; read _ <$TMP/from"
	assert_eq "counts" "$COUNTS" "20 $((80 << 10))"
}

# The disk at the bottom splits each bio in four.
device_mapper() {
	local lower

	load
	null_disk base max_sectors=8
	dm_disk lower "0 65536 linear /dev/base 0"
	lower=$DM
	dm_disk upper "0 65536 linear /dev/$lower 0"
	count "write_bios write_bytes write_bytes@$DM write_bytes@$lower write_bytes@base write_bytes@vda" \
		-- bash -c "writes $DM 10 16k; writes $lower 1 16k; writes base 2 16k"
	assert_eq "counts" "$COUNTS" "13 $((208 << 10)) $((160 << 10)) $((176 << 10)) $((208 << 10)) 0"
}

# raid LEVEL MEMBER_KIB: each member gets so much of 1 MiB, written in pieces of two chunks.
raid() {
	load
	null_disk left size=16
	null_disk right size=16
	md_disk "$1" left right
	# The first open reads the partition table.
	reads md0 1
	count "write_bytes read_bytes write_bytes@md0 write_bytes@left write_bytes@right" -- \
		bash -c "writes md0 8 128k; reads md0 4 128k"
	assert_eq "counts" "$COUNTS" "$((1 << 20)) $((512 << 10)) $((1 << 20)) $(($2 << 10)) $(($2 << 10))"
}

# With a bitmap, md parks its copies in the writer's plug. The writer updates the bitmap, too.
mirror_with_bitmap() {
	local total array

	load
	null_disk left size=16 memory_backed=1
	null_disk right size=16 memory_backed=1
	modprobe raid1
	mdadm --create /dev/md0 --quiet --run --level=1 --raid-devices=2 --assume-clean \
		--metadata=1.2 --bitmap=internal /dev/left /dev/right
	defer mdadm --quiet --stop /dev/md0
	count "write_bytes write_bytes@md0" -- dd if=/dev/zero of=/dev/md0 bs=256k count=1 conv=fsync status=none
	read -r total array <<<"$COUNTS"
	assert_eq "on the array" "$array" $((256 << 10))
	assert_between "in all" "$total" $((256 << 10)) $((288 << 10))
}

# The head hands each bio on to the paths in turn.
nvme_multipath() {
	load
	shared_namespace
	count "read_bios read_bios@$HEAD read_bios@${PATHS[0]} read_bios@${PATHS[1]}" -- \
		bash -c "reads $HEAD 20"
	assert_eq "counts" "$COUNTS" "20 20 10 10"
}

writeback_is_not_the_writers() {
	local write="dd if=/dev/zero bs=64k count=4 status=none"

	load
	null_disk cached
	null_disk synced
	# The last close would write the cache out.
	exec 3</dev/cached
	count "write_bytes@cached write_bytes@synced" -- \
		sh -c "$write of=/dev/cached; $write of=/dev/synced conv=fsync"
	exec 3<&-
	assert_eq "counts" "$COUNTS" "0 $((256 << 10))"
	assert_stats cached write_bytes=$((256 << 10))
}

# A reset is ignored, a disabled disk adds nothing, and forks survive a disk's removal.
control_and_removal() {
	local control=$DEBUGFS/devices/brief/control

	load
	null_disk brief
	count "read_bios read_bios@brief" -- bash -ec "
		reads brief 1; echo reset >$control
		reads brief 2; echo disable >$control
		reads brief 4; echo enable >$control
		reads brief 8; rmdir /sys/kernel/config/nullb/brief
		reads vda 16"
	assert_eq "counts" "$COUNTS" "27 11"
}

run_cases children_but_no_neighbour running_process device_mapper "raid 0 512" "raid 1 1024" \
	mirror_with_bitmap nvme_multipath writeback_is_not_the_writers control_and_removal
