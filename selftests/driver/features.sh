#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A driver's gauges, absent values, labels, batches and keyed children: see modules/features.c.
# once: this part of the module uses nothing in which kernels differ
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

setup() {
	load
	load_test_driver
	driver "$1"
}

children() {
	xargs <"$DEBUGFS/devices/rich0/cgroups"
}

gauges() {
	setup rich
	driver level 7
	driver sampled 9
	iotally reset
	assert_stats rich0 level=7 sampled=9
	iotally disable rich0
	driver level 3
	assert_stats rich0 level=absent sampled=absent
	iotally enable rich0
	assert_stats rich0 level=3 sampled=9
	assert_match metrics "$(iotally metrics)" 'iotally_driver_rich_level\{device="rich0"\} 3'
}

absent_values() {
	setup rich
	assert_stats rich0 optional=0
	driver lack
	assert_stats rich0 optional=absent
	assert_eq JSON "$(iotally dump --json rich0 | jq '.devices[0].counters.optional')" null
}

batch_without_queues_or_histograms() {
	setup bare
	driver batched 5
	assert_stats bare0 events=5
	iotally disable bare0
	assert_fails "temporarily unavailable" driver batched 5
	assert_stats bare0 events=5
}

batch_and_labels() {
	setup rich
	taskset -pc 0 $BASHPID >/dev/null
	wait_for driver batched 1000 2>/dev/null
	assert_stats rich0 sent_bytes=0 received_bytes=1000 reply_ns=1000
	assert_eq kicks "$(queue_values rich0 kicks)" 1000
	assert_match histogram "$(<"$DEBUGFS/devices/rich0/histograms")" "reply_ns 1039 1"
	assert_match metrics "$(iotally metrics)" \
		'iotally_driver_rich_traffic_bytes_total\{device="rich0",direction="in"\} 1000'
}

children_come_and_go() {
	setup rich
	driver create 1
	driver create 2
	driver work 1 3
	driver work 2 100000
	driver work 2 5
	assert_eq children "$(children)" \
		"cgroup=/child1 jobs=3 job_ns=3000 cgroup=/child2 jobs=100005 job_ns=100005000"
	assert_match buckets "$(</proc/iotally/cgroups)" "child-raw-buckets job_ns -159=100005"
	assert_fails '^$' grep 'child1\|jobs' /proc/iotally/snapshot /proc/iotally/partitions

	iotally reset rich0
	driver work 2 1
	driver remove 1
	driver create 1
	iotally disable rich0
	driver work 2 1
	iotally enable rich0
	assert_eq "children after a reset" "$(children)" \
		"cgroup=/child2 jobs=1 job_ns=1000 cgroup=/child1 jobs=0 job_ns=0"
}

# Work in bursts until a review has given this CPU a copy. JOBS counts the events.
earn_a_copy() {
	driver work 1 2000
	JOBS=$((JOBS + 2000))
	driver row copied 1 2>/dev/null
}

# assert_jobs EXTRA: the histogram has so many more than JOBS.
assert_jobs() {
	assert_eq children "$(children)" "cgroup=/child1 jobs=$JOBS job_ns=${JOBS}000"
	assert_match buckets "$(</proc/iotally/cgroups)" "child-raw-buckets job_ns -159=$((JOBS + $1))"$'\n'
}

# No count is lost as a row gets copies and loses them, even one that has more than 32 bits.
copies_come_and_go() {
	setup rich
	taskset -pc 0 $BASHPID >/dev/null
	driver create 1
	JOBS=0
	wait_for earn_a_copy
	driver work 1 7
	JOBS=$((JOBS + 7))
	driver row inflate 1
	assert_jobs $((2 ** 32))
	wait_for driver row shared 1 $JOBS 2>/dev/null
	assert_jobs $((2 ** 32))
	wait_for earn_a_copy
	assert_jobs $((2 ** 32))
}

a_childs_shared_buckets_do_not_wrap() {
	setup rich
	driver create 1
	driver row brim 1
	JOBS=1
	driver work 1 1
	wait_for driver row drained 1 2>/dev/null
	assert_jobs $((2 ** 31 - 1))
}

# The worker empties a shared bucket long before its 32 bits wrap.
shared_buckets_do_not_wrap() {
	setup rich
	driver spill
	wait_for driver spilt 2>/dev/null
	assert_eq replies "$(histogram_count rich0 reply_ns)" $((2 ** 30))
}

run_cases gauges absent_values batch_without_queues_or_histograms batch_and_labels \
	children_come_and_go copies_come_and_go a_childs_shared_buckets_do_not_wrap \
	shared_buckets_do_not_wrap
