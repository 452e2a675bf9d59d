#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A loaded module of version 1.0 gets one line that says how to reload it.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# old_module DIRECTORY STATE
old_module() {
	mkdir -p "root/$1" root/sys/module/iotally
	cp "$FIXTURES/version1.snapshot" "root/$1/snapshot"
	: >"root/$1/control"
	echo "$2" >root/sys/module/iotally/initstate
}

test_each_command_says_how_to_reload() {
	local command directory

	for directory in sys/kernel/debug/iotally proc/iotally; do
		old_module $directory live
		for command in list dump stat "stat --cgroups" hist "top -b" slow reset "trace -o out" \
			"run -- touch out" "record -o out 1ms 1"; do
			# shellcheck disable=SC2086 # several words
			refused 1 "version 1.0.*reload it with 'modprobe -r iotally && modprobe iotally'" $command
			[[ ! -e out ]]
		done
	done
}

test_a_module_that_is_still_loading_is_not_old() {
	old_module proc/iotally coming
	refused 1 "not loaded" dump --cgroups
}

run_tests
