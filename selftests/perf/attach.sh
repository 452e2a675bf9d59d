#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# iotally profile -p, on a running program whose I/O is known.
# kernels: 6.1 6.12 backports 6.12-rt 6.12-arm64 debug
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# Start a copy of the program, which is then deleted. It works once the file "go" exists.
begin() {
	cd "$TMP" || exit
	load
	null_disk disk irqmode=0 size=1048576
	cp "$(command -v profile_target)" app
	./app /dev/disk 10 later >ready < <(wait_for test -e go) &
	APP=$!
	defer stop $APP
	defer touch go
	wait_for test -s ready
	rm app
}

attach() {
	background iotally profile -p "$APP" --by count -o top --folded folded 2>said
	wait_for grep -q "profiling process $APP" said
}

# An older thread, a new one and a child do ten rounds each. A neighbour has a counter of its own.
# shellcheck disable=SC2016 # for the inner shell
until_it_ends() {
	begin
	background perf stat -o /dev/null -e iotally_task/write_bios/ \
		sh -c 'while [ ! -e top.done ]; do dd if=/dev/zero of=/dev/disk oflag=direct count=9 status=none; done'
	defer wait "$PID"
	defer touch top.done
	wait_for holds disk 'S[write_ios]'
	attach
	read_stats disk
	wait_for holds disk "S[write_ios] > ${S[write_ios]}"
	touch go
	wait "$PID"
	assert_match "messages" "$(<said)" "90 bios and 960KiB sampled, 0 lost"
	assert_eq "top" "$(awk 'NR == 2 || NR == 3 { print $4, $5, $6 }' top | xargs)" "60 app light 30 app heavy"
	assert_eq "the child's bios" "$(awk '/^a.x3bb/ { n += $NF } END { print n }' folded)" 30
}

# shellcheck disable=SC2016 # for the inner shell
until_a_signal_or_the_command_ends() {
	begin
	attach
	kill -TERM "$PID"
	wait "$PID"
	assert_match "after a signal" "$(<said)" " 0 bios"
	assert_match "after a command" "$(iotally profile -p $APP --op write disk -- bash -c \
		'dd if=/dev/zero of=/dev/disk oflag=direct count=1 status=none; touch go
		while grep -qs "^State:.[^Z]" "/proc/$0/status"; do sleep 0.1; done' $APP 2>&1)" " 30 bios and 720KiB"
}

refusals() {
	local thread

	begin
	assert_fails "no process 4194305" iotally profile -p 4194305
	assert_fails "one process id" iotally profile -p db
	for thread in "/proc/$APP/task"/*; do
		[[ ${thread##*/} == "$APP" ]] || assert_fails "is a thread" iotally profile -p "${thread##*/}"
	done
}

run_cases until_it_ends until_a_signal_or_the_command_ends refusals
