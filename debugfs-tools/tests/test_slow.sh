#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# iotally slow, and the slow log in recordings and histories.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

# moment SECOND "[KEY=VALUE...] DEVICE..." ENTRY...: the kernel's files, in the directory SECOND.
# An ENTRY is SEQ:SECOND:ID:DEVICE[:CGROUP[:ERRNO]], the newest first.
moment() {
	local entry seq second id device cgroup errno newest=${3-0}

	mkdir -p "$1"
	echo "$1 $2" | snapshots >"$1/snapshot"
	{
		head -1 "$1/snapshot"
		echo "slow-log slow_ns=100000000 logged=${newest%%:*} overwritten=0"
		for entry in "${@:3}"; do
			IFS=: read -r seq second id device cgroup errno <<<"$entry"
			echo "slow-io seq=$seq time_ns=1 realtime_ns=$((EPOCH + second))000000000 id=$id" \
				"device=$device op=read sector=$seq bytes=4096 latency_ns=250000000" \
				"${errno:+errno=$errno} cgroup=${cgroup:-/}"
		done
		echo "end devices=0"
	} >"$1/slow"
}

enter() {
	mkdir -p root/proc/iotally
	cp "$1"/* root/proc/iotally
	ln -sf snapshot root/proc/iotally/cgroups
}

# record_two FIRST SECOND OPTION...: two moments.
record_two() {
	enter "$1"
	iotally record "${@:3}" 1h -- cp "$2/snapshot" "$2/slow" root/proc/iotally
}

# shown ARGUMENT...: the number of each entry, and each loss as a negative one.
shown() {
	iotally slow --json "$@" | jq '.sector // -.count' | xargs
}

at() {
	echo "@$((EPOCH + $1))"
}

test_the_table_and_the_json_have_each_value() {
	moment 9 "sda dm-0,dm_name=vg-data" 7:2:2:dm-0:/db%1B%22:5 3:1:1:sda
	enter 9
	same "$(iotally slow | squeeze)" 'TIME DEVICE OP SECTOR BYTES Q LATENCY_MS WAIT_MS SERVICE_MS STATUS CGROUP
# 5 lost, of any device
2023-11-14 22:00:01.000000 +0000 sda read 3 4096 - 250.000 - - ok /
2023-11-14 22:00:02.000000 +0000 dm-0 (vg-data) read 7 4096 - 250.000 - - EIO /db\x1b"'
	same "$(iotally slow --json vg-data)" '{"version":1,"type":"lost","count":5}
{"version":1,"type":"io","time_ns":1,"realtime_ns":1699999202000000000,"device":"dm-0","id":2,"op":"read","sector":7,"bytes":4096,"queue":null,"latency_ns":250000000,"wait_ns":null,"service_ns":null,"error":"EIO","cgroup":"/db\\x1b\"","dm_name":"vg-data"}'
}

test_filters_and_a_saved_copy() {
	moment 9 "sda sdb" 4:4:3:sdc 3:3:2:sdb:/db/x:5 2:2:1:sda:/web 1:1:1:sda:/db
	enter 9
	same "$(shown), $(shown sda), $(shown --errors), $(shown --cgroup db)" "1 2 3 4, 1 2, 3, 1 3"
	# It has been removed.
	same "$(shown sdc), $(shown 'sd[bc]')" "4, 3 4"
	cat 9/slow 9/slow | sed 's/$/\r/' | gzip >saved
	same "$(shown -f saved), $(shown saved sdb), $(shown saved --since "$(at 2)" --until "$(at 3)")" \
		"1 2 3 4, 3, 2 3"
}

test_a_history_has_each_entry_once_across_restarts_and_reloads() {
	moment 10 sda 2:9:1:sda 1:-500:1:sda
	moment 11 sda 3:11:1:sda 2:9:1:sda 1:-500:1:sda
	moment 20 sda 4:15:1:sda 3:11:1:sda 2:9:1:sda 1:-500:1:sda
	moment 21 "load=b sda" 1:21:1:sda
	record_two 10 11 --keep 1d -o h
	record_two 20 21 --keep 1d -o h
	same "$(shown -f h)" "1 2 3 4 1"
	same "$(shown -f h --until "$(at 0)"), $(shown -f h --since "$(at 14)" --until "$(at 16)")" "1, 4"
	# They are stored once, too.
	rm h/000001-*
	same "$(shown -f h)" "4 1"
}

test_what_the_recorder_missed_shows_as_lost() {
	moment 10 "sda sdb" 1:9:1:sda
	moment 11 "sda sdb" 9:11:1:sda 8:11:2:sdb 2:11:1:sda
	moment 12 "sda sdb" 9:11:1:sda
	moment 13 "sda sdb" 10:13:1:sda 9:11:1:sda
	record_two 10 11 --keep 1d -o h sda
	record_two 12 13 --keep 1d -o h sda
	same "$(shown -f h)" "1 -5 2 9 10"
	same "$(shown -f h --since "$(at 12)")" 10
}

test_a_recording_has_only_its_own_time_and_its_own_cgroups() {
	moment 10 sda 1:9:1:sda:/db
	moment 11 sda 3:11:1:sda:/web 2:11:1:sda:/db 1:9:1:sda:/db
	record_two 10 11 -o all
	record_two 10 11 -o db --cgroup db
	same "$(shown all), $(shown db)" "2 3, 2"
	same "$(reads all)" "sda 0"
}

test_a_volume_is_not_taken_for_the_next_with_its_number() {
	moment 10 dm-0,dm_name=first
	moment 11 dm-0,id=2,dm_name=second 2:11:2:dm-0 1:11:1:dm-0
	record_two 10 11 -o both
	record_two 10 11 -o one first
	same "$(shown both first), $(shown both second), $(shown one)" "1, 2, 1"
	same "$(shown second)" 2
}

test_a_clock_that_is_set_back_hides_no_entry() {
	moment 10 sda
	moment 15 "clock=-3600 sda" 1:12:1:sda
	record_two 10 15 --keep 1d -o h
	same "$(shown -f h --since "$(at 11)" --until "$(at 13)")" 1
}

test_the_stored_format_still_reads() {
	same "$(iotally slow --json "$FIXTURES/slow.recording" --errors |
		jq -c '[.device, .op, .sector, .bytes, .error, .cgroup]')" '["vdb","read",1000000,512,"EIO","/db"]'
}

test_mistakes_get_a_remedy() {
	moment 9 sda
	enter 9
	refused 0 "nothing to show: .* last over 100ms" slow
	refused 1 "no device 'sdz'" slow sdz
	refused 1 "9/snapshot has no slow log" slow -f 9/snapshot
	rm root/proc/iotally/snapshot
	refused 1 "not loaded" slow

	moment 9 sda 2:1:1:sda 2:1:1:sda
	refused 1 "9/slow:4: slow I/O number 2 is out of order" slow -f 9/slow
	sed -i 2d 9/slow
	refused 1 "must follow a slow-log record" slow -f 9/slow
}

run_tests
