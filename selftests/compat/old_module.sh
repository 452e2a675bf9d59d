#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Today's command with the module of the first release, as between an upgrade and
# the next boot. And the names that the first release printed are all still printed.
# kernels: 6.1 6.12
# prepare: vm/released
# shellcheck disable=SC2016 # jq expands them
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

OLD=$MODULES/released
WORK=(dd if=/dev/disk of=/dev/null iflag=direct bs=4k count=30 status=none)

begin() {
	cd "$TMP" || exit
	null_disk disk
	MODULES=$OLD load
}

# It has nothing to warn of either.
quietly() {
	iotally "$@" 2>said || fail "iotally $*: $(<said)"
	assert_eq "messages of iotally $*" "$(<said)" ""
}

what_it_had_works() {
	local reads='.devices[] | select(.name == "disk").counters.read_ios'

	begin
	quietly run --json -o run -- "${WORK[@]}"
	assert_eq run "$(jq "$reads" run)" 30
	assert_eq devices "$(quietly list --json | jq -r '.devices[].name' | sort)" "$(ls /sys/block)"
	assert_match dump "$(quietly dump disk)" "read +30 +120KiB"
	assert_match hist "$(quietly hist disk)" "service time.*4KiB +30 "
	assert_match stat "$(quietly stat disk 0.1 1)" $'\ndisk +0'
	quietly metrics >series
	grep -qx 'iotally_ios_total{device="disk",operation="read"} 30' series
	assert_eq "series that it cannot supply" "$(grep -E 'latency|pending' series || true)" ""
	quietly reset
	quietly record -o recording -- "${WORK[@]}"
	assert_eq report "$(quietly report --json recording | jq "$reads")" 30
}

trace_works() {
	begin
	background iotally trace --json --slower-than 1ns disk >lines 2>said
	wait_for grep -q "tracing until" said
	writes disk 2 8k
	wait_for grep -q '"sector":16' lines
	assert_eq trace "$(jq -j '"\(.sector) \(.service_ns > 0) \(.latency_ns),"' lines)" \
		"0 true null,16 true null,"
}

# says_to_reload ARGUMENT...: in one line.
says_to_reload() {
	begin
	reads disk 1
	iotally "$@" >/dev/null 2>said || true
	assert_match message "$(<said)" $'^iotally: [^\n]*[Rr]eload[^\n]*$'
}

# Print the keys and series that COMMAND shows, each with its type or its labels.
names() {
	local keys='paths(scalars) as $path |
		[($path[] | strings), (getpath($path) | type)] | join(".")'

	{
		"$1" list --json disk | jq -r "\"list \" + ($keys)"
		"$1" run --json --queues -o run -- "${WORK[@]}"
		jq -r "\"run \" + ($keys)" run
		"$1" dump --json --queues disk | jq -r "\"dump \" + ($keys)"
		"$1" stat --json disk 0.1 1 | jq -r "\"stat \" + ($keys)"
		"$1" metrics --queues disk |
			sed '/^# HELP/d; /_bucket{/d; /^#/!s/ [^ ]*$//; s/{version="[0-9.]*"/{version/'
		sed 's/ .*//; s/^/stats /' "$DEBUGFS/devices/disk/stats"
		grep -r '' /sys/bus/event_source/devices/iotally{,_task}/{format,events} \
			--exclude='*.*'
	} | sort -u
}

no_name_is_lost() {
	begin
	names "$OLD/iotally" >released
	grep -q '^dump devices.histograms.read_service_ns.p99.number$' released
	assert_eq "lost with the old module" "$(names iotally | comm -23 released -)" ""
	unload
	load
	assert_eq "lost with today's" "$(names iotally | comm -23 released -)" ""
}

run_cases what_it_had_works trace_works no_name_is_lost \
	"says_to_reload "{"hist --latency","stat -x","dump --cgroups","stat --partitions"} \
	"says_to_reload "{slow,"trace -o capture"}
