#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Random input, and large numbers.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

takes_some() {
	assert_between "inputs that were taken" "$(garble "$@")" 10 $(($3 - 10))
}

random_commands() {
	load
	stress vda takes_some control "$1" 20000
}

random_attributes() {
	load
	stress vda takes_some pmu "$1" 5000
}

# null_blk moves no data, so 5 GiB take little time.
read_5_gib() {
	local command=/sys/kernel/debug/iotally_test/command

	perf_stat -e iotally/nullb0.read_bytes/,iotally/test0.events/ -- taskset -c 0 bash -ec "
		dd if=/dev/nullb0 of=/dev/null iflag=direct bs=16M count=320 status=none
		echo add $((2 ** 32 - 5)) >$command
		echo hammer 10 >$command"
}

past_32_bits() {
	load
	load_test_driver
	driver register good 1 test0
	null_disk nullb0 size=8192 irqmode=0
	stress vda read_5_gib
	assert_eq "perf's counts" "$(perf_column)" "$((5 << 30)) $((2 ** 32 + 5))"
	assert_diskstats nullb0
	assert_settled nullb0
	read_raw test0
	assert_eq events "${R[events]}" $((2 ** 32 + 5))
	put "$DEBUGFS/control" reset
	driver add $((2 ** 62))
	assert_stats test0 events=$((2 ** 62))
	assert_match JSON "$(iotally dump --json test0)" "\"events\": ?$((2 ** 62))"
}

run_cases "random_commands "{/proc/iotally,$DEBUGFS/devices/vda}/control \
	"random_attributes "{iotally,iotally_task} past_32_bits
