#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --fail-if, and what the comparison marks as worse.
# The middle of bucket i is 2^((i - 0.5) / 8) s: those of -80 and -63 are 935 us and 4.08 ms.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

P99='read_latency_ns.p99>+10%'

# a_run FILE DEVICE...: ten seconds, from nothing to these totals.
a_run() {
	printf '%s\n' "0 $(printf '%s\n' "${@:2}" | cut -d, -f1 | xargs)" "10 ${*:2}" | snapshots >"$1"
}

# gate CONDITION ARGUMENT...: the status of a report.
gate() {
	status_of report --fail-if "$@"
}

test_a_regression_fails_and_is_named() {
	a_run base sda,reads=1000
	a_run slow sda,reads=1000,bucket=-63
	same "$(gate "$P99" --fail-if 'read_errors>0' base slow)" 3
	same "$(<said)" "iotally: failed '$P99': sda: read latency, p99 went from 935us to 4.08ms (+336.2%)"
	has "$(<printed)" '^read_ios '
	same "$(gate "$P99" slow base) $(<said)" "0 "
	same "$(gate "$P99" base base) $(<said)" "0 "
	same "$(gate "$P99" --json base slow) $(jq -c '.devices[0].worse' printed)" "3 true"
}

test_conditions_take_any_figure_and_unit() {
	local wanted condition

	a_run base sda,reads=1000
	a_run new sda,reads=500,bucket=-63
	while read -r wanted condition; do
		same "$condition $(gate "$condition" base new)" "$condition $wanted"
	done <<-'EOT'
	3 read_latency_ns.p99 > 3ms
	0 read_latency_ns.p99>0.005s
	3 read_latency_ns.p99.9>3000us
	3 read_latency_ns.p99_9>3000000
	3 read_latency_ns.p95>+3ms
	0 read_latency_ns.max>+4ms
	3 read_latency_ns.mean>=+336%
	0 read_latency_ns.mean>=+337%
	3 read_latency_ns.count==500
	0 read_ios!=500
	3 read_ios<=0.5k
	0 read_ios<500
	3 read_ios<-499
	3 read_ios.per_second<-49.9%
	0 read_ios.per_second<-50%
	3 read_bytes>1.9MiB
	0 read_bytes>2M
	3 read_bytes.per_second<201KiB/s
	0 write_errors>+10%
	3 elapsed_ns>9s
	0 oldest_pending_ns>1s
	EOT
}

test_errors_from_zero_fail() {
	a_run base sda,reads=1000
	a_run new sda,reads=1000,errors=1
	same "$(gate 'read_errors>+10%' base new)" 3
	has "$(<said)" 'read errors went from 0 to 1 \(new\)'
	same "$(gate 'read_errors>0' new)" 3
	same "$(<said)" "iotally: failed 'read_errors>0': sda: read errors is 1"
	same "$(gate "$P99" --json base new) $(jq -c '.devices[0] | [.worse, .figures.read_errors]' printed)" \
		'0 [true,{"before":0,"after":1,"change_percent":null,"worse":true}]'
}

test_a_device_that_fails_quickly_does_not_improve() {
	a_run base sda,reads=1000
	a_run new sda,reads=1000,errors=1000,bucket=-115
	same "$(gate "$P99" base new)" 3
	has "$(<said)" 'p99 cannot be judged: 100.0% of the I/Os that it times failed'
	has "$(squeeze <printed)" '^read_latency_ns.p99 935us 45.1us -95.2% \(includes failures\)$'
	same "$(iotally report --json base new |
		jq -c '.devices[0] | [.worse, .figures["read_latency_ns.p99"].distorted]')" '[true,true]'
}

test_a_missing_figure_fails() {
	a_run base sda,reads=1000
	a_run idle sda
	a_run other sdb,reads=5 sdc,reads=5
	a_run off sda,reads=1000,enabled=0
	LATENCY=service a_run old sda,reads=1000
	same "$(gate "$P99" base idle)" 3
	has "$(<said)" "sda: read latency, p99 is missing in idle: no such I/O completed"
	same "$(gate "$P99" idle base) $(gate "$P99" idle idle) $(gate 'read_latency_ns.max>1s' idle)" "3 3 3"
	same "$(gate "$P99" old base)" 3
	has "$(<said)" "missing in old: it has no such figure"
	same "$(gate "$P99" old old) $(gate 'pending>0' base)" "3 3"
	same "$(gate 'read_errors>0' base other)" 3
	has "$(<said)" "sda -> none: read errors is missing in other: it is not there"
	same "$(gate 'read_errors>0' base off) $(gate 'read_errors>0' off)" "3 3"
	# A counter of an idle disk is there, and is zero.
	same "$(gate 'read_errors>0' idle) $(gate 'read_ios<1' idle)" "0 3"
	same "$(iotally report --json base idle | jq '.devices[0].figures["read_latency_ns.p99"].worse')" true
}

test_a_bystander_is_passed_over_unless_it_is_named_or_stalled() {
	a_run base sda,reads=1000 sdb,writes=5 sdc
	a_run stuck sda,reads=1000 sdb,oldest=9 sdc
	same "$(gate "$P99" base base)" 0
	same "$(gate "$P99" -d sda -d sdb base base) $(gate "$P99" -d sda -d sdc base base)" "3 3"
	same "$(gate 'read_latency_ns.p99>1s' stuck)" 3
}

test_a_threshold_finer_than_a_bucket_gets_a_warning() {
	local condition

	a_run base sda,reads=1000
	for condition in 'p99>+5%' 'p50>+20us' 'max>950us'; do
		same "$(gate "read_latency_ns.$condition" base base)" 0
		has "$(<said)" "warning: .* finer than the histogram can resolve on sda: .* steps of 9%"
	done
	for condition in 'mean>+1%' 'p99>+9.1%' 'max>1ms'; do
		same "$(gate "read_latency_ns.$condition" base base) $(<said)" "0 "
	done
	{ snapshot_of "$FIXTURES/round.recording" 1; snapshot_of "$FIXTURES/round.recording" 2; } >sized
	same "$(gate 'read_size_bytes.p50>+50%' sized sized)" 0
	has "$(<said)" "steps of 100%"
}

test_a_mistake_is_a_usage_error() {
	local condition message

	a_run base sda,reads=1000
	while IFS='|' read -r condition message; do
		refused 2 "$message" report --fail-if "$condition" -o out base base
	done <<-'EOT'
	read_latncy_ns.p99>+10%|there is no figure 'read_latncy_ns'
	read_latency_ns.q99>1ms|is not per_second, count
	read_latency_ns.p101>1ms|is not per_second, count
	read_latency_ns>1ms|is a histogram: put .p99
	read_ios.p99>1|is no histogram
	oldest_pending_ns.per_second>1|has no rate
	read_errors|is not a condition .* in quotes
	>5|is not a condition
	read_errors>|is not a condition
	read_errors>>1|'>1' is not a number
	read_errors>nan|'nan' is not a number
	read_ios>10%|needs \+ or -
	read_latency_ns.p99>1MiB|is not a time
	read_bytes>1,5M|is not a size
	EOT
	refused 2 "is about a change" report --fail-if "$P99" base
	[[ ! -e out ]]
}

test_run_is_a_gate_and_a_failed_command_keeps_its_status() {
	local step='cp second root/proc/iotally/snapshot'

	a_run both sda,reads=10,errors=1
	snapshot_of both 1 >first
	snapshot_of both 2 >second
	kernel_has first
	refused 2 "no figure 'read_erors'" run --fail-if 'read_erors>0' -- touch ran
	refused 2 "is about a change" run --fail-if "$P99" -- touch ran
	[[ ! -e ran ]]
	same "$(status_of run --fail-if 'read_errors>0' -- sh -c "$step")" 3
	has "$(<said)" "failed 'read_errors>0': sda: read errors is 1"
	kernel_has first
	same "$(status_of run --fail-if 'read_errors>0' -- sh -c "$step; exit 7")" 7
	kernel_has first
	same "$(status_of run --fail-if 'read_latency_ns.p99>5ms' -- sh -c "$step")" 0
	same "$(status_of run --fail-if 'read_latency_ns.p99>5ms' -- true)" 3
}

test_the_comparison_lists_what_got_worse_in_plain_words() {
	a_run base sda,reads=1000,writes=10
	a_run new sda,reads=500,writes=10,errors=1,oldest=3,bucket=-79
	a_run slow sda,reads=1000,bucket=-63
	same "$(iotally report base new | sed -n '/^WORSE/,$p' | squeeze)" "WORSE BEFORE AFTER CHANGE
read I/Os per second 100 50 -50.0%
read bytes per second 400KiB 200KiB -50.0%
read errors 0 1 new
oldest pending I/O 0 3.00s new"
	has "$(iotally report base slow | squeeze)" '^read latency, p99 935us 4.08ms \+336.2%$'
	has "$(iotally report base slow | squeeze)" '^write latency, mean 935us - missing$'
	lacks "$(iotally report base base)" WORSE
}

test_cgroups_are_compared_and_judged_on_request() {
	local base=$FIXTURES/latency.recording

	sed 's/^child-raw-buckets read_latency_ns -40/child-raw-buckets read_latency_ns -32/' "$base" >new
	same "$(gate "$P99" -d nullb2 "$base" new) $(gate "$P99" -d nullb2 --cgroups "$base" new)" "0 3"
	has "$(<said)" "nullb2 cgroup /db: read latency, p99 went from 29.9ms to 59.9ms"
	same "$(iotally report --json --cgroups -d nullb2 "$base" new |
		jq -c '[.devices[] | .worse, (.cgroups[] | select(.worse).path)]')" '[false,"/db"]'
	same "$(gate "$P99" -d nullb2 --cgroup db "$base" new)" 3
	has "$(<said)" "cgroup /db: read latency"
	same "$(gate "$P99" -d nullb2 --cgroup db "$base" "$base")" 0
	same "$(iotally report --json --cgroup db -d nullb2 "$base" new | jq -c '[.devices[].cgroups[].path]')" '["/db"]'
}

test_cgroups_that_are_missing_fail() {
	a_run base sda,reads=1000
	same "$(gate "$P99" -d nullb2 --cgroup bd "$FIXTURES"/latency.recording{,})" 3
	has "$(<said)" "the cgroups are missing: none that --cgroup selects"
	same "$(gate "$P99" --cgroups base base) $(gate "$P99" --partitions base base)" "3 3"
}

run_tests
