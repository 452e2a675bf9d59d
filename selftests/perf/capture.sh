#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module's capture: its records, and that captured plus lost is what completed.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"
# shellcheck source=selftests/lib/tracer.sh
. "$(dirname "$0")/../lib/tracer.sh"
# shellcheck source=selftests/lib/capture.sh
. "$(dirname "$0")/../lib/capture.sh"

PMU=/sys/bus/event_source/devices/iotally_capture

# reads_on CPU DEVICE COUNT
reads_on() {
	taskset -c "$1" dd if="/dev/$2" of=/dev/null iflag=direct bs=4k count="$3" status=none
}

# With the trace event on, each completion is announced twice.
records_equal_the_trace_event() {
	local fields='del(.time_ns, .realtime_ns, .pid, .command)'

	begin
	mount_cgroups
	make_cgroup app
	null_disk disk memory_backed=1 discard=1 cache_size=4
	null_disk slow irqmode=2 completion_nsec=2200000000
	trace live --json
	trace capture -o file
	reads slow 1 &
	# A disk and a cgroup that are gone before the command hears of them.
	suspend_tracer capture
	null_disk brief
	reads brief 1 8k
	in_cgroup app reads disk 1
	remove_null_disk brief
	remove_cgroup app
	resume "${TRACER[capture]}"
	dm_disk volume "0 2048 linear /dev/disk 64"
	dd if=/dev/zero of="/dev/$DM" oflag=direct conv=fsync bs=8k seek=3 count=2 status=none
	blkdiscard -f -o 1M -l 64k /dev/disk 2>/dev/null
	assert_fails "Input/output error" dd if=/dev/vdb of=/dev/null iflag=direct skip=1000000 count=1
	wait $!
	finish live capture

	iotally trace -f file --json >stored
	assert_eq "records" "$(jq -c "$fields" stored | sort)" "$(jq -c "$fields" live | sort)"
	assert_eq "the notable ones" "$(jq -r 'select(.op == "discard" or .op == "read" and (.bytes != 4096 or
		.cgroup != "/" or .service_ns > 2.2e9 and .device == "slow")) |
		"\(.device) \(.op) \(.sector) \(.error) \(.cgroup)"' stored | sort)" \
		"brief read 0 null /
disk discard 2048 null /
disk read 0 null /app
slow read 0 null /
vdb read 1000000 EIO /"
	tally file volume
	assert_eq "I/Os of the bio-based $DM, by its dm name" "$CAPTURED" "$(counted_ios "$DM")"
}

# Completions in task and interrupt context, on both CPUs, through buffers that hold 372 each.
counts_through_wrap_around() {
	local before sums device total=0

	begin
	null_disk soft irqmode=1 submit_queues=2
	null_disk timer irqmode=2 completion_nsec=20000
	null_disk other
	dm_disk volume "0 65536 linear /dev/timer 0"
	reads other 1
	iotally reset >/dev/null
	before=$(($(disk_ios soft) + $(disk_ios timer) + $(disk_ios "$DM")))
	trace capture -o file --buffer 16k soft timer volume
	reads other 10
	fio --thread --direct=1 --ioengine=libaio --iodepth=4 --rw=randrw --size=16M --io_size=3M \
		--rate_iops=200 --output=/dev/null --name=a --filename=/dev/soft --cpus_allowed=0 \
		--name=b --filename="/dev/$DM" --cpus_allowed=1
	finish capture
	tally file
	assert_eq "captured and lost" $((CAPTURED + LOST)) \
		$(($(disk_ios soft) + $(disk_ios timer) + $(disk_ios "$DM") - before))
	assert_match "totals" "$(<capture.err)" " $CAPTURED captured, $LOST lost"
	assert_between "captured" "$CAPTURED" 1200 2304
	assert_eq "lines out of order" "$(awk '!/^#/ && NR > 1 { n += $1 < last && last !~ /^23:59/; last = $1 }
		END { print n }' lines)" 0
	for device in soft timer "$DM"; do
		total=$((total + $(counted_ios "$device")))
	done
	assert_eq "the counters" "$total" $((CAPTURED + LOST))

	# With room for all: each value adds up to its counter.
	iotally reset >/dev/null
	trace capture -o file --force timer
	reads_on 1 timer 100
	finish capture
	read -ra sums < <(iotally trace -f file --json | jq -rs '[map(.sector) == [range(0; 800; 8)],
		(("bytes", "latency_ns", "wait_ns", "service_ns") as $key |
			"read_\($key)=\(map(.[$key]) | add)")] | map(tostring) | join(" ")')
	assert_eq "the sectors are in order" "${sums[0]}" true
	assert_stats timer read_ios=100 "${sums[@]:1}"
}

overrun() {
	local page

	page=$(getconf PAGESIZE)
	begin
	null_disk disk irqmode=0
	trace capture -o file --buffer 1 disk
	suspend_tracer capture
	reads_on 0 disk 2000
	resume "${TRACER[capture]}"
	wait_for is_longer file $((page - 256))
	reads_on 0 disk 20
	finish capture
	tally file
	assert_eq "captured and lost" $((CAPTURED + LOST)) 2020
	assert_between "captured" "$CAPTURED" $((page / 44 - 4 + 20)) $((page / 44 + 20))
	assert_match "the last line" "$(tail -n 1 lines)" "disk +read +152 "
	assert_match "message" "$(<messages)" "$LOST I/Os were lost"
}

is_captured_on_cpu1() {
	local before

	before=$(<$PMU/lost)
	reads_on 1 disk 1
	(($(<$PMU/lost) == before))
}

cpus_come_and_go() {
	local online=/sys/devices/system/cpu/cpu1/online before

	begin
	null_disk disk irqmode=2 completion_nsec=500000 submit_queues=2
	defer put $online 1
	before=$(disk_ios disk)
	put $online 0
	trace capture -o file disk
	suspend_tracer capture
	put $online 1
	reads_on 1 disk 30
	assert_eq "lost on a CPU without a ring" "$(<$PMU/lost)" 30
	resume "${TRACER[capture]}"
	wait_for is_captured_on_cpu1

	# The command never sees it offline.
	suspend_tracer capture
	reads_on 1 disk 10
	put $online 0
	put $online 1
	resume "${TRACER[capture]}"
	wait_for is_captured_on_cpu1

	start_fio disk --numjobs=2 --iodepth=2
	for _ in 1 2; do
		put $online 0
		put $online 1
		taskset -a -p 2 "$FIO" >/dev/null
		progress disk
	done
	put $online 0
	stop_fio
	wait_for is_idle disk
	finish capture
	tally file
	assert_eq "captured and lost" $((CAPTURED + LOST)) $(($(disk_ios disk) - before))
	assert_eq "lost" "$LOST" "$(<$PMU/lost)"
}

refusals() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid

	begin
	null_disk disk irqmode=0
	taskset -c 0 capture_events "$(<$PMU/type)" /dev/disk
	trace capture -o file
	assert_fails "another capture is running" iotally trace -o second
	assert_fails "in use" rmmod iotally
	finish capture
	assert_fails "file exists.*--force" iotally trace -o file
	defer put $paranoid "$(<$paranoid)"
	put $paranoid -1
	assert_fails "no permission to capture" setpriv --bounding-set=-perfmon,-sys_admin iotally trace -o second
	[[ ! -e second ]] || fail "a refused capture left a file"
}

run_cases records_equal_the_trace_event counts_through_wrap_around overrun cpus_come_and_go refusals
