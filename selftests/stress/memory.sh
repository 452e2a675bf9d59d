#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation fails in turn, until a run meets no failure.
# kernels: debug
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

FAIL_ALLOC=/sys/module/iotally/parameters/fail_alloc
FAILSLAB=/sys/kernel/debug/failslab

was_injected() {
	local log

	log=$(dmesg -c)
	! grep -Ef "$KSELFTEST/iotally/lib/splats" -m1 -A60 <<<"$log" || fail "the kernel reported a fault"
	[[ $log == *"FAULT_INJECTION: forcing a failure"* || ${TURNS_LEFT:-} == 0 ]]
}

# in_turn LEAST COMMAND: it is given the number of the allocation to fail.
in_turn() {
	local nth=1

	while true; do
		"$2" $nth
		was_injected || break
		nth=$((nth + 1))
	done
	echo "# $2: $((nth - 1)) allocations"
	assert_between "allocations" $((nth - 1)) "$1" 10000
}

load_failing() {
	insmod "$MODULES/iotally.ko" fail_alloc="1,100,$1,1" 2>/dev/null || return 0
	put $FAIL_ALLOC 1,0,0,0
	reads nvme0n1 2
	reads "$DM" 2
	wait_for try_unload
}

while_loading() {
	dm_disk top "0 65536 linear /dev/vdb 0"
	defer unload
	background pester >/dev/null
	start_fio vda --rate_iops=$IOPS
	in_turn 30 load_failing
	stop_fio
	load
	mark vda
	reads vda 10
	assert_diskstats vda
	assert_settled vda
}

# All that allocates once the module is loaded. What counts at all counts exactly.
live_through() {
	null_disk nullb0 submit_queues=1 poll_queues=0
	put /sys/kernel/config/nullb/nullb0/submit_queues 2
	taskset -c 1 dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4k count=3 status=none
	driver register good 2 test0 || true
	driver hammer 3
	put /proc/iotally/control "reset device=nullb0" || true
	cat "$DEBUGFS/devices/nullb0/stats" /proc/iotally/snapshot >/dev/null || true
}

live_failing() {
	put $FAIL_ALLOC "1,100,$1,1"
	live_through 2>/dev/null
	put $FAIL_ALLOC 1,0,0,0
	if [[ -e $DEBUGFS/devices/nullb0 ]]; then
		assert_diskstats nullb0
		assert_settled nullb0
	fi
	[[ ! -e $DEBUGFS/devices/test0 ]] || assert_eq delays "$(histogram_count test0 delay_ns)" 3
	driver unregister
	remove_null_disk nullb0
}

# Without other readers, whose allocations would take the turns.
while_running() {
	load
	load_test_driver
	probe null_blk nr_devices=0
	mark vda
	start_fio vda --rate_iops=$IOPS
	in_turn 15 live_failing
	stop_fio
	assert_diskstats vda
	assert_settled vda
}

# What debugfs, sysfs and the tracepoints allocate for the module. Some of
# these failures are not logged, so see whether the countdown has ended.
fail_task() {
	local countdown=/proc/$BASHPID/fail-nth

	# shellcheck disable=SC2094 # opened early, because opening allocates
	{
		echo "$1" >&3
		driver register good 2 test0 || true
		put /proc/iotally/control enable || true
		read -r TURNS_LEFT
		echo 0 >&3
	} <$countdown 3>$countdown 2>/dev/null
	driver hammer 1
	driver unregister
	put /proc/iotally/control disable
}

on_its_behalf() {
	load
	load_test_driver
	put $FAILSLAB/ignore-gfp-wait 0
	start_fio vda --rate_iops=$IOPS
	in_turn 20 fail_task
	put /proc/iotally/control enable
	stop_fio
	mark vda
	reads vda 10
	assert_diskstats vda
	assert_settled vda
}

# Counting needs no memory at all.
without_any() {
	load
	null_disk nullb0
	put $FAIL_ALLOC 1,100,0,-1
	reads nullb0 100
	writes nullb0 100
	assert_fails "Cannot allocate" put /proc/iotally/control reset
	put $FAIL_ALLOC 1,0,0,0
	assert_eq "timed writes" "$(histogram_count nullb0 write_service_ns)" 100
	assert_diskstats nullb0
	assert_settled nullb0
}

# A path's probes need memory, and a head has none of its own.
no_head_without_its_paths() {
	local control switch

	load
	shared_namespace
	put /proc/iotally/control disable
	exec {control}>/proc/iotally/control {switch}>/proc/$BASHPID/make-it-fail
	put $FAILSLAB/ignore-gfp-wait 0
	put $FAILSLAB/task-filter 1
	put $FAILSLAB/times -1
	put $FAILSLAB/probability 100
	defer put $FAILSLAB/probability 0
	echo 1 >&$switch
	echo enable >&$control || true
	echo 0 >&$switch
	assert_stats "${PATHS[0]}" disabled=1
	assert_stats "$HEAD" disabled=1
	put /proc/iotally/control enable
	assert_stats "$HEAD" disabled=0
}

run_cases without_any no_head_without_its_paths on_its_behalf while_running while_loading
