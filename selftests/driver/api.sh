#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver API, through modules/.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

setup() {
	load
	load_test_driver
}

use_every_macro() {
	driver add 5
	driver delay 1000
	driver size 4096
	driver kick 7 1
	driver batch 3 1
}

appears_everywhere() {
	setup
	driver register good 2 test0
	use_every_macro
	driver kick 9 2
	assert_stats test0 events=5 delay_ns=1000 size=4096
	assert_eq queues "$(<"$DEBUGFS/devices/test0/queues")" \
		$'queue=0 kicks=0 batch=0\nqueue=1 kicks=7 batch=3'
	assert_eq histograms "$(xargs <"$DEBUGFS/devices/test0/histograms")" \
		"delay_ns 1039 1 size 4096 1 queue1.batch 4 1"
	assert_match dump "$(iotally dump --json test0)" '"events": ?5'
	assert_match list "$(iotally list)" test0
	assert_match metrics "$(iotally metrics)" 'events_total\{device="test0"\} 5'
	[[ ! -e /sys/devices/iotally/events/test0.hidden ]] || fail "hidden is an event"
	iotally reset test0
	assert_stats test0 events=0
	put /proc/iotally/control "disable device=test0"
	use_every_macro
	assert_stats test0 disabled=1 events=0 delay_ns=0
	assert_eq kicks "$(queue_values test0 kicks)" "0 0"
}

# bc computes each edge. The edge itself is in the bucket, and one more is in the next.
latency_edges() {
	local edge wanted='' count=2

	setup
	driver register good 0 test0
	driver delay 0
	for edge in $(bc -l <<<'for (i = -176; i <= 56; i++) {
			scale = 40; x = e(l(2) * i / 8) * 10^9 + 10^-20; scale = 0; x / 1 }'); do
		driver delay "$edge"
		driver delay $((edge + 1))
		wanted+="delay_ns $edge $count"$'\n'
	done
	driver delay 18446744073709551615
	assert_eq buckets "$(<"$DEBUGFS/devices/test0/histograms")" "${wanted}delay_ns inf 2"
	assert_eq "the last edge" "$edge" 128000000000
}

log2_edges() {
	local power wanted=''

	setup
	driver register good 0 test0
	driver size 0
	for power in {0..32}; do
		driver size $((2 ** power))
		driver size $((2 ** power + 1))
		wanted+="size $((2 ** power)) 2"$'\n'
	done
	driver size 18446744073709551615
	assert_eq buckets "$(<"$DEBUGFS/devices/test0/histograms")" "${wanted}size inf 2"
}

# refused ERROR LOG TABLE QUEUES NAME
refused() {
	assert_fails "$1" driver register "${@:3}"
	assert_match "the log for $*" "$(dmesg -c)" "iotally: cannot register.*$2"
	use_every_macro
	driver unregister
}

bad_registrations_are_refused() {
	local invalid="Invalid argument" big="too long" taken="File exists"

	setup
	refused "$invalid" "is empty" empty 0 test0
	refused "$invalid" "source's name" source_name 0 test0
	refused "$invalid" "row 0 must match" field_name 0 test0
	refused "$invalid" "row 0 must match" no_name 0 test0
	refused "$invalid" reserved reserved 0 test0
	refused "$invalid" "one line" two_lines 0 test0
	refused "$invalid" "must be NS" unit 0 test0
	refused "$invalid" GAUGE gauge 0 test0
	refused "$invalid" "unknown scope" scope 0 test0
	refused "$invalid" twice twice 0 test0
	refused "$invalid" "label device is reserved" label 0 test0
	refused "$invalid" "must differ" same_label 0 test0
	refused "$taken" "block is the primary source" primary 0 test0
	refused "$invalid" "not a file name" good 0 a/b
	refused "$invalid" "not a file name" good 0
	refused "$big" "longer than 63" long_name 0 test0
	refused "$big" "longer than 255" long_help 0 test0
	refused "$big" "longer than 63" good 0 "$(printf %064d 0)"
	refused "$big" "more than 96 fields" too_many_fields 0 test0
	refused "$big" "more than 3584 buckets" too_many_buckets 0 test0
	refused "$big" "too many" good 4294967295 test0
	refused "$taken" "another table" source_taken 0 test0
	refused "$taken" "that name exists" good 0 vda
	assert_eq devices "$(ls "$DEBUGFS/devices")" "$(ls /sys/block)"
	driver register most_fields 0 test0
	assert_stats test0 f95=0
}

odd_names_stay_text() {
	setup
	driver register good 0 '0.0.f500 %"'
	assert_match snapshot "$(</proc/iotally/snapshot)" ' name=0.0.f500%20%25" .* perf=_0_0_f500___'
	assert_eq JSON "$(iotally dump --json '0.0*' | jq -r '.devices[0].name')" '0.0.f500 %"'
}

unloads_under_perf_and_open_files() {
	local command=/sys/kernel/debug/iotally_test/command stats

	setup
	driver register good 2 test0
	exec {stats}<"$DEBUGFS/devices/test0/stats"
	defer close $stats
	perf_stat -e iotally/test0.events/,iotally/test0.kicks/ -- bash -ec "
		echo add 5 >$command; echo kick 3 0 >$command; echo kick 4 1 >$command
		rmmod iotally_test; sleep 0.2"
	assert_eq counts "$(perf_column)" "5 7"
	assert_fails "No such device" cat <&$stats
}

run_cases appears_everywhere latency_edges log2_edges bad_registrations_are_refused \
	odd_names_stay_text unloads_under_perf_and_open_files
