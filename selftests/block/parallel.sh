#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Nothing is lost between two CPUs that really run at once.
# vm: parallel
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

# QEMU's parallel mode cannot bear code being patched, so the second CPU runs
# only while no probe is attached or detached.
second_cpu() {
	put /sys/devices/system/cpu/cpu1/online 1
	defer put /sys/devices/system/cpu/cpu1/online 0
}

two_cpus_on_one_disk() {
	load
	null_disk nullb0 submit_queues="$1" irqmode=0 no_sched=1
	put "$DEBUGFS/control" reset
	second_cpu
	run_fio nullb0 --numjobs=2 --cpus_allowed=0,1 --cpus_allowed_policy=split --io_size=40M
	assert_stats nullb0 read_ios=20480 read_bytes=$((80 << 20)) service_untimed=0
	assert_diskstats nullb0
	assert_settled nullb0
}

two_cpus_on_one_bio_table() {
	load
	dm_disk zero "0 2097152 zero"
	second_cpu
	run_fio "$DM" --numjobs=2 --cpus_allowed=0,1 --cpus_allowed_policy=split --io_size=20M
	assert_stats "$DM" read_ios=10240 service_untimed=0
	assert_settled "$DM"
}

two_cpus_in_the_macros() {
	local command=/sys/kernel/debug/iotally_test/command

	load
	load_test_driver
	driver register good 1 test0
	second_cpu
	taskset -c 1 sh -c "echo hammer 200000 >$command" &
	taskset -c 0 sh -c "echo hammer 200000 >$command"
	wait $!
	assert_stats test0 events=400000 delay_ns=400000000
	assert_eq delays "$(histogram_count test0 delay_ns)" 400000
	assert_eq kicks "$(queue_values test0 kicks)" 400000
}

run_cases "two_cpus_on_one_disk "{1,2} two_cpus_on_one_bio_table two_cpus_in_the_macros
