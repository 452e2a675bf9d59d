#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The iotally PMU, through the real perf tool. The guest has two sockets, each a node.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

EVENT=iotally/nullb0.read_ios/
READ='dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4k status=none'
# 30 reads on CPU 0, and 70 on CPU 1.
WORK=(sh -c "taskset -c 0 $READ count=30; taskset -c 1 $READ count=70")

setup() {
	load
	null_disk nullb0 irqmode=0 submit_queues=2
}

counts_a_command() {
	setup
	perf_stat -e $EVENT,iotally/nullb0.read_bytes/,iotally/read_ios/,iotally/vda.read_ios/ \
		-e "iotally/read_ios,dev=$(device_key nullb0 id)/" -- "${WORK[@]}"
	assert_eq counts "$(perf_column)" "100 409600 100 0 100"
	perf_stat -a -e "{$EVENT,iotally/nullb0.write_ios/,iotally/completed_task/}" -- "${WORK[@]}"
	assert_eq "a group's counts" "$(perf_column)" "100 0 100"
}

counts_each_cpus_share() {
	local split splits=(core socket node)

	setup
	perf_stat -a -A -e $EVENT -- "${WORK[@]}"
	assert_eq -A "$(perf_column 1,2)" "CPU0,30 CPU1,70"
	# QEMU's s390x has neither sockets nor nodes.
	[[ $GUEST_ARCH != s390x ]] || splits=(core)
	for split in "${splits[@]}"; do
		perf_stat -a --per-"$split" -e $EVENT -- "${WORK[@]}"
		assert_eq --per-"$split" "$(perf_column 3)" "30 70"
	done
}

intervals_add_up() {
	setup
	perf_stat -I 100 -e $EVENT -- sh -c "$READ count=30; sleep 0.5; $READ count=70; sleep 0.5"
	assert_between intervals "$(wc -l <"$TMP/perf")" 2 10000
	assert_eq sum "$(awk -F, '{ n += $2 } END { print n }' "$TMP/perf")" 100
}

records_and_reports() {
	setup
	hide_kernel_symbols
	perf stat record -o "$TMP/data" -e $EVENT -- "${WORK[@]}" 2>/dev/null
	assert_match report "$(perf stat report -i "$TMP/data" 2>&1)" " 100 +$EVENT"
}

lists_its_events() {
	local list

	setup
	list=$(perf list pmu 2>&1)
	assert_match "perf list" "$list" iotally/read_ios/
	assert_match "perf list" "$list" $EVENT
	assert_match "perf list" "$list" iotally/nvme0n1.interrupts/
	[[ ! $list =~ in_flight|busy_ns|size_bytes|nullb0.interrupts ]] || fail "a non-event is listed"
	assert_eq cpumask "$(</sys/devices/iotally/cpumask)" 0-1
}

refuses_what_it_cannot_count() {
	local event

	setup
	assert_fails "No such device" perf stat -a -e iotally/read_ios,dev=999/ true
	for event in event=255 interrupts,dev=0 "interrupts,dev=$(device_key nullb0 id)"; do
		assert_match "$event" "$(perf stat -a -e "iotally/$event/" true 2>&1)" 'not supported'
	done
}

aliases_are_limited() {
	load aliases=1
	assert_eq "devices with aliases" "$(grep -c ' perf=' /proc/iotally/snapshot)" 1
	null_disk nullb0
	[[ ! -e /sys/devices/iotally/events/nullb0.read_ios ]] || fail "nullb0 has aliases"
	perf_stat -e "iotally/read_ios,dev=$(device_key nullb0 id)/" -- "${WORK[@]}"
	assert_eq count "$(perf_column)" 100
}

# An event of a removed disk freezes, and does not follow the next of its name.
outlives_a_disk() {
	local power=/sys/kernel/config/nullb/nullb0/power id

	setup
	id=$(device_key nullb0 id)
	perf_stat -e $EVENT,iotally/write_ios/ -- sh -c "
		$READ count=30
		dd if=/dev/zero of=/dev/nullb0 oflag=direct bs=4k count=5 status=none
		echo 0 >$power; sleep 1; echo 1 >$power
		$READ count=70"
	assert_eq "the disk's reads, and all writes" "$(perf_column)" "30 5"
	assert_between "the new id" "$(device_key nullb0 id)" $((id + 1)) 1000
	assert_stats nullb0 write_ios=0
	assert_diskstats nullb0
}

a_software_sibling_outlives_the_module() {
	load
	assert_eq verdict "$(sibling rmmod iotally)" survived
}

# The timers whose handler is perf's, and that expire in over a minute.
distant_timers() {
	awk '/perf_mux_hrtimer_handler/ { getline; n += $(NF - 1) > 6e10 } END { print n + 0 }' \
		/proc/timer_list
}

# A timer expires at a multiple of its interval since boot, so that must exceed
# any guest's life. 6.1 starts no timer for a software PMU.
no_timer_outlives_the_module() {
	local pmu

	load
	for pmu in iotally iotally_task; do
		put /sys/devices/$pmu/perf_event_mux_interval_ms $((24 * 3600 * 1000))
	done
	[[ $RELEASE == 6.1.* ]] || assert_eq "timers of two PMUs on two CPUs" "$(distant_timers)" 4
	unload
	assert_eq "timers after the unload" "$(distant_timers)" 0
}

run_cases counts_a_command counts_each_cpus_share intervals_add_up records_and_reports \
	lists_its_events refuses_what_it_cannot_count aliases_are_limited outlives_a_disk \
	a_software_sibling_outlives_the_module no_timer_outlives_the_module
