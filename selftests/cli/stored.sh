#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Outputs on disks that fail or are full, and what a reset or a replay may touch.
# once: it tests the command, not the counting
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"
# shellcheck source=selftests/lib/tracer.sh
. "$(dirname "$0")/../lib/tracer.sh"
# shellcheck source=selftests/lib/capture.sh
. "$(dirname "$0")/../lib/capture.sh"

# ext4 at "mounted", on the volume "own".
own_disk() {
	dm_disk own "0 16384 linear /dev/vda 0"
	mkfs.ext4 -qF -E nodiscard "/dev/$DM"
	mkdir mounted
	mount -t ext4 "/dev/$DM" mounted
	defer umount mounted
}

a_write_that_misses_the_disk_is_a_failure() {
	begin
	own_disk
	assert_fails "cannot write mounted/file" iotally "$1" -o mounted/file -- \
		dmsetup wipe_table --nolockfs own
}

a_full_disk_costs_neither_a_report_nor_a_window() {
	begin
	null_disk disk irqmode=0
	iotally reset disk
	reads disk 7
	mkdir small
	mount -t tmpfs -o size=16k none small
	defer umount small
	put small/report earlier
	assert_fails "No space" dd if=/dev/zero of=small/filler bs=4k
	assert_fails "left as it was: No space" iotally run -o small/report -- true
	assert_eq "the report" "$(<small/report)" earlier
	assert_fails "No space.*nothing was reset" sh -c 'iotally dump --reset disk >small/window'
	assert_stats disk read_ios=7
	assert_match "the window" "$(iotally dump --reset disk)" "read +7 "
	assert_stats disk read_ios=0
}

a_partition_does_not_reset_its_disk() {
	local operand

	begin
	null_disk disk irqmode=0
	addpart /dev/disk 1 2048 2048
	iotally reset disk
	reads disk 7
	for operand in disk1 /dev/disk1 '/dev/disk[1-9]'; do
		assert_fails "only the partition disk1" iotally reset "$operand"
		assert_fails "only the partition disk1" iotally disable "$operand"
	done
	reads disk 1
	assert_stats disk read_ios=8
}

a_capture_is_private_and_its_replay_spares_the_disk() {
	local before

	begin
	umask 022
	null_disk disk irqmode=0
	put file earlier
	trace capture --force -o file disk
	writes disk 3
	assert_eq "the file meanwhile" "$(<file)" earlier
	finish capture
	assert_eq "its mode" "$(stat -c %a file)" 600
	iotally trace -f file --fio >iolog 2>/dev/null
	before=$(disk_ios disk)
	assert_fails "needs--replay_redirect" fio --thread --name=replay --read_iolog=iolog --direct=1
	assert_eq "I/Os on the captured disk" "$(disk_ios disk)" "$before"
}

has_ended() {
	[[ ! -e /proc/$1/exe ]]
}

# 3,000 I/Os are more than a pipe holds, as lines or as records.
a_signal_ends_a_trace_that_nobody_reads() {
	local status=0

	begin
	null_disk disk irqmode=0
	mkfifo pipe
	exec 3<>pipe
	background iotally trace "$@" disk >&3 2>said
	wait_for grep -q tracing said
	reads disk 3000
	kill "$PID"
	wait_for has_ended "$PID"
	wait "$PID" || status=$?
	assert_match "the end" "$status $(<said)" "^1 .*cannot write the output"
}

run_cases "a_write_that_misses_the_disk_is_a_failure "{record,run} a_full_disk_costs_neither_a_report_nor_a_window \
	a_partition_does_not_reset_its_disk a_capture_is_private_and_its_replay_spares_the_disk \
	"a_signal_ends_a_trace_that_nobody_reads "{--json,--output=-}
