#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A gate passes only what was wholly measured.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

ERRORS='read_errors>0'

# passes ARGUMENT..., fails REASON ARGUMENT...: a report with the condition ERRORS.
passes() {
	same "$(status_of report --fail-if "$ERRORS" "$@") $(grep failed said || true)" "0 "
}

fails() {
	same "$(status_of report --fail-if "$ERRORS" "${@:2}")" 3
	has "$(<said)" "^iotally: failed.*$1"
}

# kernel LINE: the stand-in kernel's snapshot. "./step" moves it on to the file "next".
kernel() {
	snapshots <<<"$1" >now
	kernel_has now
	snapshots <<<"$2" >next
	printf '#!/bin/sh\ncp next new && mv new root/proc/iotally/snapshot\n' >step
	chmod +x step
}

# record_whole DEVICE: the recording "whole", which ends with these totals.
record_whole() {
	kernel "0 sda" "1 $1"
	iotally record -o whole 1h -- ./step
}

test_a_recording_that_is_cut_anywhere_fails() {
	local lines bytes

	record_whole sda,reads=5
	passes whole
	while IFS=: read -r lines _; do
		head -n "$lines" whole >part
		fails "part is not a whole recording" part
		fails "part is not a whole recording" part whole
	done < <(grep -n '^end' whole)
	for bytes in 2 10 30 60; do
		head -c -$bytes whole >part
		fails part part
	done
	# An earlier release wrote no trailer.
	sed '1s/ trailer=1//; $d' whole >released
	passes released
	sed '/^end/q' released >part
	fails "part is not a whole recording" part
	snapshot_of released 1 >saved
	passes saved
}

test_four_damaged_bytes_anywhere_cannot_hide_an_error() {
	local at

	record_whole sda,reads=5,errors=1
	for ((at = $(stat -c %s whole) - 400; at < $(stat -c %s whole); at += 3)); do
		cp whole damaged
		printf xxxx | dd of=damaged bs=1 seek=$at conv=notrunc status=none
		has "$at $(status_of report --fail-if "$ERRORS" damaged)" ' [13]$'
	done
	sed 's/read_errors=1/read_errors=0/' whole >damaged
	fails "checksum is wrong" damaged
	has "$(iotally stat -f damaged 2>&1)" "damaged was damaged or edited"
}

test_a_whole_recording_passes_however_it_was_sent() {
	record_whole sda,reads=5
	{ echo "Hello,"; sed 's/^/> /; s/$/ \r/' whole; echo Bye; } | xz >mailed
	passes mailed
}

test_a_recording_keeps_the_status_of_its_command() {
	kernel "0 sda" "1 sda,reads=1"
	iotally record -o good -- ./step
	kernel "0 sda" "1 sda,reads=1"
	same "$(status_of record -o crashed -- sh -c './step; kill -9 $$')" 137
	same "$(iotally report good crashed 2>&1 >/dev/null)" \
		"iotally: the command that crashed recorded failed, with status 137"
	fails "status 137" good crashed
	fails "status 137" crashed good
	passes good good
	iotally record -o unloaded -- rm root/proc/iotally/snapshot
	fails "not a whole recording" unloaded
}

test_time_in_which_a_disk_was_not_counted_fails() {
	local first second reason

	while IFS='|' read -r first second reason; do
		printf '%s\n' "0 $first" "1 $second" | snapshots >file
		fails "$reason" file
		kernel "0 $first" "1 $second"
		same "$(status_of run --fail-if "$ERRORS" -- ./step)" 3
		has "$(<said)" "failed.*$reason"
		[[ $reason == *reloaded* ]] || passes -d sda file
	done <<-'EOT'
	sda sdb,enabled=0|sda,reads=5 sdb,enabled=0|sdb is disabled
	sda sdb,enabled=0|sda,reads=5 sdb|sdb is disabled
	sda sdb|sda,reads=5|sdb was removed
	sda|load=b sda,reads=5|the module was reloaded
	EOT
}

test_a_disk_that_fails_and_goes_between_two_snapshots_is_named() {
	local seq command

	for seq in 3 2 1; do
		echo "slow-io seq=$seq time_ns=1 realtime_ns=${EPOCH}500000000 id=2 device=sdb op=write errno=5"
	done | sed '1i slow-log slow_ns=100000000 logged=3 overwritten=0' >entries
	kernel "0 sda" "1 sda,reads=5"
	{ head -n 1 next; cat entries; echo "end devices=0"; } >slow
	cp -a root first
	iotally record --keep 1d -o h 1h -- sh -c './step; cp slow root/proc/iotally'
	for command in "stat -f" "top --total -f" report; do
		# shellcheck disable=SC2086 # a word for each option
		has "$(iotally $command h 2>&1)" "^iotally: sdb failed 3 I/Os and was removed by 2023-11-14 22:00:01"
	done
	lacks "$(iotally stat -f h sda 2>&1)" sdb
	fails "sdb had slow or failed I/O" h
	cp -a first/. root
	same "$(status_of run --fail-if "$ERRORS" -- sh -c './step; cp slow root/proc/iotally')" 3
	has "$(<said)" "^iotally: sdb failed 3 I/Os and was removed"
}

test_unlike_disks_are_compared_only_by_name() {
	printf '%s\n' "0 sda sdb" "1 sda,reads=1500 sdb" | snapshots >a
	printf '%s\n' "0 sda sdb" "1 sda sdb,reads=3" | snapshots >b
	fails "only on sda, and the other only on sdb" a b
	passes -d sda -d sdb a b
}

# mount_here DISK: the working directory's file system is on it.
mount_here() {
	local id

	id=$(findmnt -no ID -T . | tail -n 1)
	mkdir -p root/proc/self root/sys/{dev/block,class/block,"devices/$1"}
	ln -sfn "../../devices/$1" root/sys/dev/block/8:0
	ln -sfn "../../devices/$1" "root/sys/class/block/$1"
	echo "$id 1 8:0 / /srv rw - ext4 /dev/$1 rw" >root/proc/self/mountinfo
}

test_a_path_is_judged_only_if_it_has_not_moved() {
	mount_here sda
	kernel "0 sda sdb" "1 sda,reads=5 sdb,reads=5"
	iotally record -o old -- ./step
	passes -d "$PWD" old
	mount_here sdb
	fails "old does not show that $PWD was where it is now" -d "$PWD" old
}

test_pending_io_counts_with_its_age() {
	local wanted condition

	printf '%s\n' "0 sda" "4 sda,reads=1,oldest=4" | snapshots >few
	printf '%s\n' "0 sda" "4 sda,reads=999,oldest=4" | snapshots >many
	printf '%s\n' "0 sda sdb" "4 sda,reads=999 sdb,oldest=0.5" | snapshots >beside
	fails "still pending after 4.00s" few
	# Each read took 935 us, so the means are 2.0005 s and 4.93 ms.
	while read -r wanted file condition; do
		same "$file $condition $(status_of report --fail-if "read_latency_ns.$condition" "$file")" \
			"$file $condition $wanted"
	done <<-'EOT'
	3 few max>1s
	0 few max>5s
	3 few p99>1s
	3 few mean>2s
	0 few mean>2.1s
	3 many max>1s
	0 many p99>1s
	3 many p99.99>1s
	3 many mean>4.9ms
	0 many mean>5ms
	3 beside max>100ms
	0 beside max>600ms
	EOT
}

test_io_that_was_not_timed_fails_a_time() {
	printf '%s\n' "0 sda" "1 sda,reads=10" | snapshots | sed -e 's/read_ios=10/read_ios=12 latency_untimed=2/' \
		-e '/name=oldest_pending_ns/a field scope=device name=latency_untimed kind=counter unit=count' >file
	passes file
	ERRORS='read_latency_ns.max>1s' fails "2 of its I/Os could not be timed" file
}

test_a_span_must_be_there_from_end_to_end() {
	steady 0 19 | snapshots | record_all -o h --keep 80s
	passes h
	passes h --since "@$((EPOCH + 2))" --until "@$((EPOCH + 19))"
	fails "has only 2023-11-14 22:00:00" h --since "@$((EPOCH - 8 * 3600))"
	fails "has only .* to 2023-11-14 22:00:19" h --until "@$((EPOCH + 20))"
	fails "has only" h --since "-$((EPOCHSECONDS - EPOCH - 10))s"
	steady 30 35 | snapshots | record_all -o h --keep 80s
	fails "gap of 11.0s" h
	passes h --since "@$((EPOCH + 31))"
	truncate -s -4 h/000002-*
	fails "cut short or damaged" h --since "@$((EPOCH + 31))"
}

# One reading is a pipe, so the command can wait until the disk has been seen.
test_run_keeps_what_went_away_before_its_end() {
	snapshots <<<"0 sda" >first
	snapshots <<<"1 sda sdb,reads=3,errors=3" >second
	snapshots <<<"2 sda,reads=1" >third
	kernel_has first
	mkfifo pipe
	# shellcheck disable=SC2016 # the inner shell expands it
	iotally run --json -o out -- sh -c 'at=root/proc/iotally/snapshot
		mv pipe $at; exec 3>$at; mv third $at; cat second >&3' 2>said
	same "$(jq -c '[.devices[] | .name, .counters.read_ios, .counters.read_errors]' out)" '["sda",1,0,"sdb",3,3]'
	has "$(<said)" "sdb was removed"
}

run_tests
