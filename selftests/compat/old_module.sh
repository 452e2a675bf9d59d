#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With the module of the first release, as between an upgrade and the next boot, today's
# command says to reload it. The names that each release printed are all still printed.
# once: versions differ in the same way on every kernel
# kernels: 6.1 6.12
# prepare: vm/released
# shellcheck disable=SC2016 # jq expands them
# shellcheck source=selftests/lib/export.sh
. "$(dirname "$0")/../lib/export.sh"

OLD=$MODULES/released/1.0
WORK=(dd if=/dev/disk of=/dev/null iflag=direct bs=4k count=30 status=none)

begin() {
	cd "$TMP" || exit
	null_disk disk
	MODULES=$OLD load
}

each_command_says_to_reload() {
	local command status

	begin
	for command in list dump stat "stat --partitions" hist "top -b" slow metrics reset trace \
		"trace -o out" "profile -- true" "run -- touch out" "record -o out 1ms 1"; do
		status=0
		# shellcheck disable=SC2086 # several words
		iotally $command >/dev/null 2>said || status=$?
		assert_match "message of $command" "$(<said)" \
			$'^iotally: [^\n]*reload it with .modprobe -r iotally && modprobe iotally[^\n]*$'
		assert_eq "status of $command" $status 1
		[[ ! -e out ]] || fail "$command left a file"
	done
}

the_exporter_waits_for_the_reload() {
	begin
	start_server $EXPORTER iotally serve
	read_metrics fetch $EXPORTER/metrics
	assert_eq "up with the old module" "${M[iotally_up]}" 0
	unload
	load
	read_metrics fetch $EXPORTER/metrics
	assert_eq "up after the reload" "${M[iotally_up]}" 1
	assert_eq "lines that say to reload" "$(grep -c 'reload it' log)" 1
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
	OLD=$MODULES/released/$1
	begin
	names "$OLD/iotally" >released
	grep -q '^dump devices.histograms.read_service_ns.p99.number$' released
	unload
	load
	assert_eq "lost with today's" "$(names iotally | comm -23 released -)" ""
}

run_cases each_command_says_to_reload the_exporter_waits_for_the_reload "no_name_is_lost "{1.0,1.1}
