#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The trace event iotally_complete, under perf record and iotally trace.
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/lib/tracer.sh
. "$(dirname "$0")/../lib/tracer.sh"

# read_at DEVICE FIRST_BLOCK COUNT [PREFIX...]
read_at() {
	"${@:4}" dd if="/dev/$1" of=/dev/null iflag=direct bs=4k skip="$2" count="$3" status=none
}

begin() {
	cd "$TMP" || exit
	load
}

slow_and_fast_disks() {
	begin
	null_disk slow irqmode=2 completion_nsec=20000000
	null_disk fast irqmode=0
}

# An emulator may stall on any I/O, so an unfiltered trace says which were slow.
perf_record_with_filter() {
	local recorded

	slow_and_fast_disks
	export -f reads
	hide_kernel_symbols
	trace all --json
	perf record -q -a -o perf.data --no-buildid --no-bpf-event --synth=no \
		-e iotally:iotally_complete --filter 'service_ns > 10000000' -- \
		bash -c 'reads fast 100; reads slow 5' 2>perf.err || fail "$(<perf.err)"
	finish all
	recorded=$(perf script -i perf.data -F trace:trace |
		sed -E 's/.*device=(\w+) .* op=read sector=(\w+) bytes=4096 .* service_ns=(\w+) .*/\1 \2 \3/')
	assert_eq "records" "$recorded" \
		"$(jq -r 'select(.service_ns > 1e7) | "\(.device) \(.sector) \(.service_ns)"' all)"
	assert_eq "records of the slow disk" "$(grep -c ^slow <<<"$recorded")" 5
	assert_between "records" "$(wc -l <<<"$recorded")" 5 104
}

fields() {
	local queue=0

	begin
	null_disk disk submit_queues=2 memory_backed=1 discard=1 cache_size=1 badblocks=+800-807
	[[ $(</sys/block/disk/mq/0/cpu_list) == *1* ]] || queue=1
	put "$DEBUGFS/control" reset
	trace all --json disk
	taskset -c 1 bash -c '
		dd if=/dev/disk of=/dev/null iflag=direct bs=8k skip=3 count=1
		dd if=/dev/zero of=/dev/disk oflag=direct bs=512 seek=77 count=1 conv=fsync
		dd if=/dev/disk of=/dev/null iflag=direct bs=4k skip=100 count=1
		busybox blkdiscard -o 1048576 -l 65536 /dev/disk' 2>/dev/null
	finish all
	assert_eq "I/Os" "$(jq -r '"\(.op) \(.sector) \(.bytes) \(.error) \(.service_ns | type)"' all)" \
		"$(printf '%s\n' "read 48 8192 null number" "write 77 512 null number" \
			"flush null 0 null number" "write null 0 null null" "read 800 4096 EIO number" \
			"discard 2048 65536 null number")"
	assert_eq "origin" "$(jq -sc 'map([.device, .id, .queue]) | unique' all)" \
		"[[\"disk\",$(device_key disk id),$queue]]"
	# shellcheck disable=SC2046 # two words
	assert_stats disk $(jq -sr 'map(select(.op == "read")) |
		"read_service_ns=\(map(.service_ns) | add) read_wait_ns=\(map(.wait_ns) | add)"' all)
}

filters() {
	local time='[0-9]+\.[0-9]{3}'

	slow_and_fast_disks
	null_disk bad badblocks=+8-15
	trace all --json
	trace slower --json --slower-than 10ms
	trace errors --errors
	trace chosen --json --op write /dev/slow 'b*'
	trace two --json --count 2 fast
	reads fast 50
	writes fast 1
	reads slow 3
	writes slow 2
	writes bad 1
	assert_fails "Input/output error" reads bad 2
	wait "${TRACER[two]}"
	finish all slower errors chosen

	assert_eq "all" "$(<all.err)" $'iotally: tracing until Ctrl-C\niotally: 59 printed, 0 lost'
	assert_eq "slower" "$(jq -c '[.device, .sector, .service_ns]' slower)" \
		"$(jq -c 'select(.latency_ns > 1e7 or .service_ns > 1e7) |
			[.device, .sector, .service_ns]' all)"
	assert_eq "slower, of the slow disk" "$(grep -c '"slow"' slower)" 5
	assert_match "errors" "$(<errors)" \
		"^TIME +DEVICE [A-Z_ ]+.[0-9:]{8}\.[0-9]{6} bad +read +8 +4096 +0 +$time +$time +$time EIO +[0-9]+ dd +/$"
	assert_eq "chosen" "$(jq -j '"\(.device) \(.op),"' chosen)" "slow write,slow write,bad write,"
	assert_eq "two" "$(jq -j '"\(.sector),"' two)" "0,8,"
}

# The reads alternate between the CPUs while nobody empties the rings.
time_order() {
	local i

	begin
	null_disk disk irqmode=0
	trace all --json disk
	suspend_tracer all
	for i in 0 1 2 3 4 5; do
		read_at disk $((i * 20)) 20 taskset -c $((i % 2))
	done
	finish all
	assert_eq "in order" \
		"$(jq -s 'map(.sector) == [range(0; 960; 8)] and map(.time_ns) == (map(.time_ns) | sort)' all)" true
}

# A page holds 26 records and a part of the next. Each batch is printed before the next starts.
records_wrap_around() {
	local i

	begin
	null_disk disk irqmode=0
	trace all --json --buffer 4k disk
	for i in {0..11}; do
		read_at disk $((i * 20)) 20 taskset -c 0
		wait_for has_lines all $((i * 20 + 20))
	done
	finish all
	assert_eq "whole records" "$(jq -s 'map([.device, .op, .sector, .bytes, .error]) ==
		[range(0; 1920; 8) | ["disk", "read", ., 4096, null]]' all)" true
}

# The first loss is announced in the ring. Nothing follows the last, on either CPU.
overrun() {
	local printed lost before after

	begin
	null_disk disk irqmode=0
	put "$DEBUGFS/control" reset
	read -ra before </sys/block/disk/stat
	trace all --json --buffer 4k disk
	suspend_tracer all
	read_at disk 0 500 taskset -c 0
	resume "${TRACER[all]}"
	wait_for has_lines all 20
	read_at disk 500 1 taskset -c 0
	wait_for grep -q '"sector":4000,' all
	assert_match "before the next I/O" "$(tail -n 2 all)" '^[^}]*"type":"lost"'
	suspend_tracer all
	read_at disk 0 300 taskset -c 0
	read_at disk 0 200 taskset -c 1
	finish all

	read -r printed lost < <(jq -sr '"\(map(select(.type == "io")) | length) \(map(.count) | add)"' all)
	read -ra after </sys/block/disk/stat
	assert_between "printed" "$printed" 65 87
	assert_eq "printed and lost" $((printed + lost)) $((after[0] - before[0]))
	assert_stats disk read_ios=$((printed + lost))
	assert_match "summary" "$(<all.err)" "$printed printed, $lost lost: .*--buffer"
}

# The CPU is back before the tracer can look. Its old ring still holds records and a loss.
cpu_goes_offline() {
	local online=/sys/devices/system/cpu/cpu1/online

	begin
	null_disk disk irqmode=0
	trace all --buffer 4k --op read disk
	suspend_tracer all
	read_at disk 0 50 taskset -c 1
	defer put $online 1
	put $online 0
	put $online 1
	resume "${TRACER[all]}"
	wait_for grep -q "CPU 1 has come online" all.err
	taskset -c 1 dd if=/dev/disk of=/dev/disk iflag=direct oflag=direct count=7 status=none
	finish all
	assert_match "summary" "$(<all.err)" "([0-9]+) printed, ([0-9]+) lost"
	assert_eq "printed and lost" $((BASH_REMATCH[1] + BASH_REMATCH[2])) 57
}

refusals() {
	assert_fails "modprobe iotally" iotally trace
	begin
	assert_fails "absent" iotally trace absent
	assert_fails "not a time" iotally trace --slower-than soon
	assert_fails "has no unit" iotally trace --slower-than 10
	assert_fails "none of read" iotally trace --op 'read" || id > "0'
	assert_fails "not a buffer size" iotally trace --buffer 2G
	assert_fails "/format: run as root" setpriv --reuid=65534 --inh-caps=-all iotally trace
}

run_cases perf_record_with_filter fields filters time_order records_wrap_around overrun \
	cpu_goes_offline refusals
