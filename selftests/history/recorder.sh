#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A history outlasts what happens to its recorder, its disk, the module and the clock.
# once: the recorder reads files that are alike on every kernel
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

DISK=$TMP/disk
HISTORY=$DISK/history

# Sets RECORDER.
start_recorder() {
	background iotally record --keep 1d -o "$HISTORY" 0.5 2>>"$TMP/said"
	RECORDER=$PID
	wait_for has_reads nvme0n1 '[0-9]+'
}

# has_reads DEVICE REGEX [DIRECTORY]: in the whole history.
has_reads() {
	[[ $(iotally report -d "$1" "${3:-$HISTORY}" 2>/dev/null) =~ \ read\ +$2\  ]]
}

has_grown() {
	[[ $(stat -c %s "$HISTORY"/*) != "$1" ]]
}

# has_slept COUNT: the recorder sleeps after each snapshot. Sets SLEEPS.
has_slept() {
	[[ $(<"/proc/$RECORDER/status") =~ [^n]voluntary_ctxt_switches:[[:space:]]*([0-9]+) ]]
	SLEEPS=${BASH_REMATCH[1]}
	((SLEEPS >= $1))
}

# The history's file system, on the dm device "own".
own_disk() {
	dm_disk own "0 16384 linear /dev/vda 0"
	mkfs.ext4 -qF -E nodiscard "/dev/$DM"
	mount_disk -t ext4 "/dev/$DM"
}

mount_disk() {
	mkdir "$DISK"
	mount "$@" "$DISK"
	defer umount "$DISK"
}

it_records_the_hang_of_its_own_disk() {
	load
	own_disk
	start_recorder
	dmsetup suspend --nolockfs own
	defer dmsetup resume own
	wait_for holds "$DM" 'S[oldest_in_flight_ns] > SECOND'
	has_slept 0
	wait_for has_slept $((SLEEPS + 8))
	dmsetup resume own
	stop "$RECORDER"

	# A recorder that waited for its write would have one snapshot of the hang at most.
	assert_between "snapshots within the hang" "$(iotally stat --json -f "$HISTORY" own |
		jq -s 'map(select(.devices[0].counters.oldest_in_flight_ns > 1e9)) | length')" 3 1000
	assert_match "the picture" "$(iotally report --svg -d own "$HISTORY")" ">stall [0-9.]+s<.*>[0-9]{2}:[0-9]{2}:[0-9]{2}"
	assert_eq "the messages" "$(<"$TMP/said")" ""
}

# What is on the disk at one moment, without the page cache, is what a power cut leaves.
a_power_cut_loses_only_the_last_snapshot() {
	load
	own_disk
	start_recorder
	reads nvme0n1 25
	wait_for has_reads nvme0n1 25
	wait_for has_grown "$(stat -c %s "$HISTORY"/*)"
	dmsetup suspend --nolockfs own
	defer dmsetup resume own
	dd if=/dev/vda of=/dev/nvme0n1 iflag=direct oflag=direct bs=1M count=8 status=none

	mkdir "$TMP/after"
	mount -t ext4 /dev/nvme0n1 "$TMP/after"
	defer umount "$TMP/after"
	has_reads nvme0n1 25 "$TMP/after/history"
}

a_full_disk_loses_nothing_once_there_is_room() {
	load
	mount_disk -t tmpfs -o size=256k small
	start_recorder
	assert_fails "No space" dd if=/dev/zero of="$DISK/filler" bs=4k
	reads nvme0n1 25
	wait_for grep -q "No space left on device: keeping the snapshots in memory" "$TMP/said"
	reads nvme0n1 5
	rm "$DISK/filler"
	wait_for grep -q "writing to .* again" "$TMP/said"
	kill "$RECORDER"
	wait "$RECORDER"
	has_reads nvme0n1 30
	assert_eq "damage" "$(iotally report "$HISTORY" 2>&1 | sed -n /damaged/p)" ""
}

# A stand-in kernel gives 20 minutes of snapshots, of which the disk holds about four.
a_disk_that_stays_full_keeps_the_newest() {
	# shellcheck source=debugfs-tools/tests/recordings.sh
	. "$TOP/debugfs-tools/tests/recordings.sh"
	mount_disk -t tmpfs -o size=32k small
	cd "$TMP"
	steady 0 1200 | snapshots >fed
	IOTALLY_SYSROOT=$TMP/root assert_fails "could not be written" record_all --keep 1d -o "$HISTORY" <fed
	assert_eq "from the seventh minute on" "$(reads "$HISTORY" --since "@$((EPOCH + 360))" 2>&1 | cut -d' ' -f1)" sda
	assert_fails "has nothing" iotally report "$HISTORY" --until "@$((EPOCH + 60))"
}

a_kill_a_reload_and_a_clock_step_lose_nothing() {
	mkdir "$DISK"
	load
	start_recorder
	assert_fails "another recorder" iotally record --keep 1d -o "$HISTORY"
	reads nvme0n1 1
	kill -KILL "$RECORDER"
	wait "$RECORDER" 2>/dev/null || true
	reads nvme0n1 10
	sleep 2
	start_recorder
	wait_for has_reads nvme0n1 11
	assert_match "the intervals" "$(iotally stat -f "$HISTORY" nvme0n1)" "gap of "

	wait_for unload iotally
	load
	reads nvme0n1 100
	wait_for has_reads nvme0n1 111

	date -s '+30 days' >/dev/null
	defer date -s '-30 days' +
	wait_for has_grown "$(stat -c %s "$HISTORY"/*)"
	reads nvme0n1 7
	wait_for has_reads nvme0n1 118
	assert_match "the span after the step" "$(iotally report -d nvme0n1 --since -1h "$HISTORY")" " read +7 "
}

# Both volumes are dm-0, and both files are behind loop0.
devices_that_reuse_a_name_stay_apart() {
	local pair

	mkdir "$DISK"
	load
	modprobe -a dm_mod loop
	start_recorder
	for pair in first:70 second:5; do
		dmsetup create "${pair%:*}" --minor 0 --major "$(awk '/device-mapper/ { print $1 }' /proc/devices)" \
			--table "0 2048 linear /dev/vda 0"
		reads dm-0 "${pair#*:}"
		truncate -s 1M "$TMP/${pair%:*}"
		losetup /dev/loop0 "$TMP/${pair%:*}"
		writes loop0 "${pair#*:}"
		wait_for has_reads "${pair%:*}" "${pair#*:}"
		wait_for has_grown "$(stat -c %s "$HISTORY"/*)"
		wait_for has_grown "$(stat -c %s "$HISTORY"/*)"
		dmsetup remove --retry "${pair%:*}"
		losetup -d /dev/loop0
	done
	stop "$RECORDER"
	modprobe -r loop
	assert_eq "the totals" "$(iotally report --json -d dm-0 -d loop0 "$HISTORY" | jq -r '[.devices[] |
		"\(.dm_name // .identity) \(.counters | .read_bytes + .write_bytes) "] | sort | add')" \
		"$TMP/first 286720 $TMP/second 20480 first 286720 second 20480 "
}

run_cases it_records_the_hang_of_its_own_disk a_power_cut_loses_only_the_last_snapshot \
	a_full_disk_loses_nothing_once_there_is_room a_disk_that_stays_full_keeps_the_newest \
	a_kill_a_reload_and_a_clock_step_lose_nothing devices_that_reuse_a_name_stay_apart
