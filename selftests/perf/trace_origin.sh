#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What iotally trace says of the task, the cgroup and the time of day of an I/O.
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"
# shellcheck source=selftests/lib/tracer.sh
. "$(dirname "$0")/../lib/tracer.sh"

begin() {
	cd "$TMP" || exit
	mount_cgroups
	load
	null_disk disk irqmode=0
}

# read_as CGROUP DEVICE COUNT [SIZE]: sets READER to the pid of dd.
read_as() {
	(
		put "$CGROUPS/$1/cgroup.procs" $BASHPID
		exec dd if="/dev/$2" of=/dev/null iflag=direct bs="${4:-4k}" count="$3" status=none
	) &
	READER=$!
	wait $READER
}

# origins FILE: how many I/Os in a row had each origin.
origins() {
	jq -r '"\(.device) \(.cgroup) \(.pid) \(.command)"' "$1" | uniq -c | xargs
}

# One cgroup is under io.max, whose worker submits its bios. One is gone before the tracer looks.
tasks_and_cgroups() {
	local held brief other

	begin
	dm_disk volume "0 2048 linear /dev/disk 0"
	make_cgroup app
	make_cgroup app/held
	make_cgroup other
	limit app/held disk riops=10
	put "$DEBUGFS/control" reset
	trace all --json
	trace chosen --json --cgroup /app
	read_as app/held disk 4
	held=$READER
	suspend_tracer all
	suspend_tracer chosen
	make_cgroup app/brief
	read_as app/brief disk 2
	brief=$READER
	wait_for remove_cgroup app/brief
	read_as other "$DM" 1
	other=$READER
	finish all chosen

	assert_lacks messages "$(<all.err)" namespace
	assert_eq "chosen" "$(origins chosen)" "4 disk /app/held $held dd 2 disk /app/brief $brief dd"
	assert_eq "all" "$(origins all)" \
		"$(origins chosen) 1 disk /other $other dd 1 $DM /other $other dd"
	assert_stats disk "read_latency_ns=$(jq -s 'map(select(.device == "disk").latency_ns) | add' all)"
}

# Each part of a split bio has its submitter, whether or not io.max has held it.
parts_of_a_bio() {
	local cgroup readers=()

	begin
	put /sys/block/disk/queue/max_sectors_kb 4
	make_cgroup free
	make_cgroup held
	limit held disk riops=20
	trace all --json disk
	for cgroup in free held; do
		read_as $cgroup disk 2 16k
		readers+=("8 disk /$cgroup $READER dd")
	done
	finish all
	assert_eq "I/Os" "$(origins all)" "${readers[*]}"
}

a_pid_namespace_is_told_whose_pids() {
	begin
	make_cgroup app
	background unshare --pid --fork --mount-proc iotally trace --json --count 1 disk >all 2>all.err
	wait_for started all
	read_as app disk 1
	wait "$PID"
	assert_eq "I/Os" "$(origins all)" "1 disk /app $READER dd"
	assert_match messages "$(<all.err)" "pids are the host's"
}

# As in a container: /sys is empty, and the host's is somewhere else.
host_files_elsewhere() {
	begin
	make_cgroup app
	mkdir host
	# shellcheck disable=SC2016 # for the inner shell
	background unshare -m bash -c 'mkdir host/{sys,proc,dev}
		for dir in sys proc dev; do mount --rbind /$dir host/$dir; done
		mount -t tmpfs none /sys
		IOTALLY_SYSROOT=$PWD/host exec iotally trace --json --count 3 /dev/disk' >all 2>all.err
	wait_for started all
	read_as app disk 3
	wait "$PID"
	assert_eq "I/Os" "$(origins all)" "3 disk /app $READER dd"
}

# step_clock SECONDS
step_clock() {
	date -s "@$((EPOCHSECONDS + $1))" >/dev/null
}

# read_on_time LINE: a read, which must carry the time of day that the shell saw.
read_on_time() {
	local before=${EPOCHREALTIME/./} after

	reads disk 1
	after=${EPOCHREALTIME/./}
	wait_for has_lines all "$1"
	[[ $(tail -n 1 all) =~ \"realtime_ns\":([0-9]+) ]]
	assert_between "time of read $1" $((BASH_REMATCH[1] / 1000)) $((before - 1000)) $((after + 1000))
}

clock_is_set() {
	begin
	trace all --json disk
	read_on_time 1
	step_clock -3600
	defer step_clock 3600
	read_on_time 2
	finish all
	assert_match "messages" "$(<all.err)" "the clock was set back by"
}

run_cases tasks_and_cgroups parts_of_a_bio a_pid_namespace_is_told_whose_pids host_files_elsewhere clock_is_set
