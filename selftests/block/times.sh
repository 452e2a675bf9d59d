#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Times against known delays. The guest's clock counts instructions, so they repeat.
# vm: icount
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

# The upper edges of the buckets that hold anything.
edges() {
	awk -v name="$2" '$1 == name { print $2 }' "$DEBUGFS/devices/$1/histograms"
}

service_time() {
	local delay=$1 edge

	load
	null_disk nullb0 irqmode=2 completion_nsec="$delay"
	put "$DEBUGFS/control" reset
	reads nullb0 20
	assert_stats nullb0 read_ios=20 service_untimed=0
	within 5 "mean service time" $((${S[read_service_ns]?} / 20)) "$delay"
	within 5 "the queue's mean" "$(queue_values nullb0 mean_service_ns)" "$delay"
	# A bucket's midpoint is its edge over 2^(1/16).
	for edge in $(edges nullb0 read_service_ns); do
		within 5 "a bucket's midpoint" $((edge * 9576 / 10000)) "$delay"
	done
	assert_eq "timed reads" "$(histogram_count nullb0 read_service_ns)" 20
}

# With one tag, the second of two reads waits for the first.
wait_time() {
	load
	null_disk nullb0 irqmode=2 completion_nsec=$((50 * MS)) hw_queue_depth=1
	put /sys/block/nullb0/queue/scheduler mq-deadline
	put /sys/block/nullb0/queue/nr_requests 8
	put "$DEBUGFS/control" reset
	run_fio nullb0 --iodepth=2 --iodepth_batch=2 --io_size=8k
	assert_stats nullb0 read_ios=2 wait_untimed=0
	within 5 "sum of waits" "${S[read_wait_ns]}" $((50 * MS))
	within 5 "sum of service times" "${S[read_service_ns]}" $((100 * MS))
}

busy_time_at_low_load() {
	load
	null_disk nullb0 irqmode=2 completion_nsec=$((2 * MS))
	put "$DEBUGFS/control" reset
	run_fio nullb0 --iodepth=1 --thinktime=10ms --io_size=400k
	assert_stats nullb0 read_ios=100
	within 2 busy_ns "${S[busy_ns]}" $((200 * MS))
}

overlapping_io_is_busy_once() {
	load
	null_disk nullb0 irqmode=2 completion_nsec=$((500 * MS))
	put "$DEBUGFS/control" reset
	run_fio nullb0 --iodepth=8 --iodepth_batch=8 --io_size=32k
	assert_stats nullb0 read_ios=8
	within 2 busy_ns "${S[busy_ns]}" $((500 * MS))
}

delay_shows_on_its_own_layer() {
	load
	null_disk nullb0
	dm_disk slow "0 65536 delay /dev/nullb0 0 50"
	put "$DEBUGFS/control" reset
	reads "$DM" 10
	assert_stats nullb0 read_ios=10
	assert_between "the disk's mean" $((${S[read_service_ns]?} / 10)) 1 $MS
	assert_stats "$DM" read_ios=10
	# dm-delay's timer counts in ticks.
	assert_between "the layer's mean" $((${S[read_service_ns]?} / 10)) $((48 * MS)) $((62 * MS))
	within 2 busy_ns "${S[busy_ns]}" "${S[read_service_ns]}"
}

# Timer interrupts complete some reads while a task completes others by polling.
completions_interrupt_one_another() {
	load
	null_disk nullb0 irqmode=2 completion_nsec=7000 poll_queues=1 no_sched=1
	put "$DEBUGFS/control" reset
	run_fio nullb0 --io_size=20M --name=polled --filename=/dev/nullb0 --direct=1 \
		--rw=randread --ioengine=io_uring --hipri --io_size=20M
	assert_stats nullb0 read_ios=10240 completed_polled=5120 service_untimed=0
	assert_diskstats nullb0
	assert_settled nullb0
}

macros_interrupt_one_another() {
	local rounds

	load
	load_test_driver
	driver register good 1 test0
	driver nest 1000
	rounds=$(</sys/kernel/debug/iotally_test/rounds)
	assert_stats test0 events="$rounds" delay_ns=$((rounds * 1000))
	assert_eq delays "$(histogram_count test0 delay_ns)" "$rounds"
	assert_eq kicks "$(queue_values test0 kicks)" "$rounds"
	assert_eq batches "$(histogram_count test0 queue0.batch)" "$rounds"
}

run_cases "service_time "{50000000,1000000000} wait_time busy_time_at_low_load \
	overlapping_io_is_busy_once delay_shows_on_its_own_layer \
	completions_interrupt_one_another macros_interrupt_one_another
