#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# iotally trace -o: its filters, its file when things go wrong, and the replay by fio.
# once: perf/capture tests the kernel's half
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"
# shellcheck source=selftests/lib/tracer.sh
. "$(dirname "$0")/../lib/tracer.sh"
# shellcheck source=selftests/lib/capture.sh
. "$(dirname "$0")/../lib/capture.sh"

# The actions of an iolog, without their times and files.
actions() {
	awk 'NF == 5 { print $3, $3 == "sync" ? "" : $4 " " $5 }' "$1"
}

# fio's own log of its job says what the capture must have. Then the replay is captured.
fio_replays_the_same_ios() {
	local disk before

	begin
	for disk in first second; do
		null_disk $disk memory_backed=1 discard=1 cache_size=16
	done
	trace capture -o file first
	run_fio first --ioengine=psync --iodepth=1 --rw=randrw --bsrange=4k-64k --size=8M --number_ios=60 \
		--fsync=7 --write_iolog=original
	blkdiscard -f -o 1M -l 64k /dev/first 2>/dev/null
	finish capture
	iotally trace -f file --fio >iolog 2>messages
	assert_match "warning" "$(<messages)" "names no disk: give fio --replay_redirect"
	assert_eq "the iolog" "$(actions iolog)" "$(actions original; echo trim 1048576 65536)"
	assert_eq "kinds of action" "$(actions iolog | cut -d ' ' -f 1 | sort -u | xargs)" "read sync trim write"

	# The fio of Debian 12 skips a trim, though its manual has that action.
	assert_match "warning" "$(<messages)" "fio 3.33 skips"
	iotally trace -f file --fio --op read,write,flush >iolog 2>/dev/null
	before=$(disk_ios second)
	trace capture -o replayed second
	fio --thread --direct=1 --name=replay --read_iolog=iolog --replay_redirect=/dev/second --output=/dev/null
	finish capture
	for disk in file replayed; do
		tally $disk --op read,write,flush
		awk '{ print $3, $4, $5 }' lines >$disk.ios
	done
	assert_eq "the replayed I/Os" "$(<replayed.ios)" "$(<file.ios)"
	assert_eq "their number by diskstats" "$CAPTURED" $(($(disk_ios second) - before))
}

filters_and_count() {
	begin
	mount_cgroups
	make_cgroup app
	null_disk disk irqmode=0
	trace capture -o - --op write --cgroup app -n 3
	writes disk 5 8k
	in_cgroup app reads disk 5
	in_cgroup app writes disk 5
	wait "${TRACER[capture]}"
	tally capture
	assert_eq "lines" "$(awk 'NR > 1 { print $3, $5, $NF }' lines | uniq -c | xargs)" "3 write 4096 /app"
	assert_eq "messages" "$(<messages)" ""
}

a_kill_keeps_what_is_written() {
	begin
	null_disk disk irqmode=0
	trace capture -o file disk
	reads disk 100
	wait_for has_captured 100
	kill -KILL "${TRACER[capture]}"
	wait "${TRACER[capture]}" 2>/dev/null || true
	has_captured 100
	assert_match "warning" "$(<messages)" "file is cut short"
	wait_for try_unload
}

has_captured() {
	tally file
	((CAPTURED == $1))
}

a_full_disk_keeps_what_is_written() {
	local status=0

	begin
	null_disk disk irqmode=0
	mkdir small
	mount -t tmpfs -o size=64k none small
	defer umount small
	trace capture -o small/file disk
	reads disk 2000
	wait "${TRACER[capture]}" || status=$?
	assert_match "the end" "$status $(<capture.err)" "^1 .*cannot write small/file: No space left"
	tally small/file
	assert_between "captured" "$CAPTURED" 1400 1489
	assert_match "warning" "$(<messages)" "cut short"
}

# The worst case: each write goes to the disk at once, through a journal and two layers.
its_own_writes_do_not_feed_back() {
	local began rounds

	begin
	null_disk disk memory_backed=1 size=32 cache_size=4
	dm_disk volume "0 65536 linear /dev/disk 0"
	mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "/dev/$DM"
	mkdir mounted
	mount -o sync "/dev/$DM" mounted
	defer umount mounted
	began=${EPOCHREALTIME/./}
	trace capture -o mounted/file
	reads disk 1
	wait_for is_longer mounted/file 4096
	finish capture
	rounds=$(((${EPOCHREALTIME/./} - began) / 250000 + 1))
	tally mounted/file
	# A round's write takes a block or two, a commit and its flushes, on each layer.
	assert_between "I/Os in $rounds rounds" "$CAPTURED" 50 $((30 * rounds))
}

run_cases fio_replays_the_same_ios filters_and_count a_kill_keeps_what_is_written \
	a_full_disk_keeps_what_is_written its_own_writes_do_not_feed_back
