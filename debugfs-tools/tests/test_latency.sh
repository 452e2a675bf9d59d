#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Latency, pending I/O and drivers' labels in the views, and what an older file gets instead.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

NEW=$FIXTURES/latency.recording
OLD=$FIXTURES/version1.snapshot

# The middle of bucket i is 2^((i - 0.5) / 8) s.
# Those of -61, -45, -40 and -22 are 4.85, 19.4, 29.9 and 142 ms.
test_stat_shows_what_the_application_waited() {
	same "$(iotally stat -f "$NEW" nullb2 | squeeze)" \
		"Device r/s w/s rMB/s wMB/s lat50 lat99 svc99 aqu-sz %util errs oldest
nullb2 100.0 0.00 0.39 0.00 29.9ms 142ms 4.85ms 2.50 100.0 0 90.0ms"
	same "$(iotally stat -f "$NEW" | wc -L)" 80
	same "$(iotally stat -f "$NEW" -o p50,p99,max,r_await nullb2 | sed 1d | xargs)" \
		"nullb2 4.85ms 4.85ms 4.85ms 25.00"
}

test_stat_x_tells_a_long_queue_from_a_slow_device() {
	same "$(iotally stat -x -f "$NEW" nullb2 | squeeze | cut -d' ' -f8-13,17-)" \
		"lat wait svc lat99 wait99 svc99 pending inflight oldest
37.6ms 20.0ms 5.00ms 142ms 19.4ms 4.85ms 32 4 90.0ms"
}

test_stat_shows_stuck_io_and_a_frozen_queue() {
	same "$(iotally stat -f "$NEW" -o aqu-sz,pending,inflight,oldest dm-0 | sed 1d | xargs)" \
		"dm-0 1.00 1 0 40.0s"
	has "$(iotally stat -z -f "$NEW")" '^sdb\(frozen:12.0s\)$'
	same "$(iotally stat -j -f "$NEW" sdb | jq '.devices[0].columns.frozen')" 12000000000
}

test_summaries_begin_with_latency() {
	local command

	for command in dump report; do
		same "$(iotally $command "$NEW" | squeeze | grep -A1 HISTOGRAM | sed 1d)" \
			"nullb2 read_latency_ns 1000 37.6ms 29.9ms 29.9ms 142ms 142ms 142ms"
	done
	has "$(iotally hist "$NEW" nullb2 | sed -n 1p)" '^nullb2: latency, over 10.0s$'
	same "$(iotally hist --latency "$NEW" nullb2 | grep -c ', over ')" 1
	same "$(iotally report --json "$NEW" | jq -c '.devices[] | select(.name == "nullb2") |
		[.histograms.read_latency_ns.mean, .counters.pending]')" '[37600000,32]'

	snapshot_of "$NEW" 2 >later
	kernel_has <(snapshot_of "$NEW" 1)
	has "$(iotally run -- cp later root/proc/iotally/snapshot 2>&1 | grep -A1 HISTOGRAM)" read_latency_ns
}

test_a_refusal_is_no_failure() {
	local table

	table=$(iotally dump "$NEW" sdaa | squeeze)
	has "$table" '^sdaa read 0 0 0 '
	has "$table" '^sdaa refused 490 '
	has "$table" '^A refusal is no failure'
	same "$(iotally stat -f "$NEW" -o errs sdaa | xargs)" "Device errs sdaa 0"
}

test_an_older_file_gets_one_line_and_only_when_asked() {
	local command

	for command in "stat -x" "stat -o pending" "hist --latency"; do
		# shellcheck disable=SC2086 # several words
		iotally $command "$OLD" >out 2>note
		has "$(<note)" "^iotally: the file was recorded without latency"
		same "$(wc -l <note)" 1
	done
	has "$(<out)" "no such histogram"
	same "$(iotally stat -o lat99,p99 "$OLD" nvme0n1 2>/dev/null | awk 'NR == 2 { print $2 }')" -
	for command in stat "stat -j" hist dump metrics; do
		# shellcheck disable=SC2086 # several words
		iotally $command -f "$OLD" 2>note >/dev/null
		same "$(<note)" ""
	done
}

test_stat_takes_the_flags_of_iostat() {
	same "$(iotally stat -dym -f "$NEW")" "$(iotally stat -f "$NEW")"
	same "$(iotally stat -dxk -f "$NEW" nullb2 | squeeze | cut -d' ' -f4,5 | xargs)" \
		"rkB/s wkB/s 400.0 0.00"
}

test_tables_are_in_natural_order() {
	local wanted="nullb2 nullb10 sdb sdaa dm-0 nic0" command

	for command in list stat dump; do
		same "$(iotally $command "$NEW" | grep -oE '^(null|sd|dm|nic)[a-z0-9-]+' | awk '!seen[$0]++' | xargs)" \
			"$wanted"
	done
	same "$(iotally hist "$NEW" '*' | grep -oE '^[a-z0-9-]+:' | uniq | tr -d : | xargs)" "$wanted"
}

# The times that stat -t prints for snapshots at these milliseconds.
times_at() {
	local ms

	for ms; do
		snapshot_of "$NEW" 1 | sed -E "1s/ time_ns=.*/ time_ns=${ms}000000 realtime_ns=${ms}000000/"
	done | iotally stat -t -f - | awk '/^1970/ { print $2 }' | xargs
}

test_each_interval_has_its_own_time() {
	same "$(times_at 1000 1200 1400)" "00:00:01.200 00:00:01.400"
	same "$(times_at 1000 2000 3000)" "00:00:02 00:00:03"
	same "$(times_at 1000 2000 2999)" "00:00:02 00:00:02.999"
	same "$(times_at 1000 1001)" "00:00:01.001000"
}

test_a_driver_has_labels_gauges_and_absent_values() {
	local table

	table=$(iotally report -d nic0 "$NEW" | squeeze)
	has "$table" '^nic0 rx\{direction=in\} 70 7$'
	has "$table" '^nic0 tx\{direction=o"\\x1but\} 30 3$'
	has "$table" '^nic0 credits 5$'
	has "$table" '^nic0 heat -$'
	has "$table" '^nic0 queues depth 3$'
	has "$table" '^nic0 queues drops - -$'
	table=$(iotally stat -f "$NEW" nic0 | squeeze)
	has "$table" '^nic0 rx\{direction=in\} 7$'
	has "$table" '^nic0 heat -$'
	table=$(iotally hist "$NEW" nic0 | squeeze)
	has "$table" '^nic0: burst, '
	has "$table" '^above up to in o"\\x1but$'
	same "$(iotally dump -j "$NEW" nic0 | jq -c '.devices[0] | [.labels.rx, .counters.heat, .queues[0].counters]')" \
		'[{"family":"frames","label":"direction","value":"in"},null,{"depth":3}]'
}

# A pipe that nobody writes stands for a serial number that the disk never sends.
test_list_never_waits_for_a_hung_disk() {
	local disk

	kernel_has <(snapshot_of "$NEW" 2)
	for disk in dm-0 sdb nullb2 sdaa; do
		mkdir -p "root/sys/block/$disk/device"
	done
	mkfifo root/sys/block/{sdb,nullb2}/serial
	echo S1 >root/sys/block/sdaa/device/serial
	exec 3<>root/sys/block/sdb/serial 4<>root/sys/block/nullb2/serial

	timeout 60 iotally list 3>&- 4>&- 2>note | squeeze >table
	has "$(<table)" '^nullb2 .* enabled \? \?$'
	has "$(<table)" '^sdb .* frozen \? \?$'
	has "$(<table)" '^sdaa .* enabled S1$'
	has "$(<note)" '^iotally: nullb2 seems hung'
	same "$(timeout 60 iotally list --json 'sd*' 2>/dev/null | jq -c '[.devices[].serial]')" '["S1",null]'
}

run_tests
