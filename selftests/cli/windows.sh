#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command's stat, run, record and report, while devices and the module change.
# once: the command reads files that are alike on every kernel
# shellcheck disable=SC2016 # jq and the inner shells expand them
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

READ=(dd if=/dev/vda of=/dev/null iflag=direct bs=4k status=none)

# has_lines FILE PREFIX COUNT: at least so many lines start so. Sets LINES_SEEN.
# A loop of "read" is too slow: on a busy host it never gets to the end of a recording.
has_lines() {
	LINES_SEEN=0
	[[ -e $1 ]] || return
	LINES_SEEN=$(grep -c "^$2" "$1" || true)
	((LINES_SEEN >= $3))
}

# Wait for a reading that began after this moment.
next_reading() {
	has_lines "$1" "$2" 0 || true
	wait_for has_lines "$1" "$2" $((LINES_SEEN + 2))
}

# One disk name has three lives: before and after its removal, and after a reload.
stat_follows_devices_and_the_module() {
	local lines=$TMP/lines first second total

	load
	background iotally stat -z --json 0.3 >"$lines" 2>"$TMP/log"
	wait_for test -s "$lines"
	null_disk guest
	reads guest 200
	put $DEBUGFS/control reset
	reads guest 100
	next_reading "$lines" '{'
	read -r first _ </sys/block/guest/stat
	remove_null_disk guest
	null_disk guest
	reads guest 20
	next_reading "$lines" '{'
	read -r second _ </sys/block/guest/stat
	wait_for unload iotally
	wait_for test -s "$TMP/log"
	load
	reads guest 1
	next_reading "$lines" '{'
	stop "$PID"
	total=$((first + second + 1))

	assert_eq "the messages" "$(<"$TMP/log")" \
		$'iotally: the module was unloaded: waiting for it\niotally: the module is loaded again'
	assert_eq "reads as counts and as rates, and figures out of range" "$(jq -rs '
		[.[].devices[] | select(.name == "guest")] | [
		(map(.counters.read_ios) | add), (map(.columns["r/s"] * .elapsed_ns / 1e9) | add | round),
		(map(select(.columns | any(.[]; . and . < 0) or .["%util"] > 100)) | length)] | join(" ")' \
		"$lines")" "$total $total 0"
}

# Readings this frequent fall within the module's start and exit.
stat_outlasts_the_moment_of_a_reload() {
	local root log round

	cp "$TOOLS/iotally" "$TMP"
	load gid=1234
	background iotally stat vda 5ms >"$TMP/root.out" 2>"$TMP/root"
	root=$PID
	background setpriv --reuid=65534 --regid=1234 --clear-groups "$TMP/iotally" stat vda 5ms \
		>"$TMP/member.out" 2>"$TMP/member"
	wait_for test -s "$TMP/root.out" -a -s "$TMP/member.out"
	for round in 1 2; do
		wait_for unload iotally
		for log in root member; do
			wait_for has_lines "$TMP/$log" 'iotally: the module was unloaded' $round
		done
		load gid=1234
		for log in root member; do
			wait_for has_lines "$TMP/$log" 'iotally: the module is loaded again' $round
		done
	done
	kill $root "$PID"
}

# A suspended dm device holds a read for as long as the test likes.
stat_shows_a_hung_disk() {
	load
	dm_disk stuck "0 2048 linear /dev/vda 0"
	dmsetup suspend stuck
	background reads "$DM" 1
	defer dmsetup resume stuck
	wait_for holds "$DM" 'S[in_flight]'
	assert_match "the table" "$(iotally stat -zN -o r/s,%util,inflight,oldest 1 1)" \
		$'oldest\nstuck\(suspended\) +0.00 +(100.0|9[0-9].[0-9]+) +1 +[1-9][0-9.]*s$'
}

# Two measurements overlap, and a reset falls within one.
run_reports_exactly_its_window() {
	load
	reads vda 9
	iotally run --json -o "$TMP/outer" vda -- sh -ec '
		"$@" count=30
		iotally run -- "$@" count=12 2>$0/inner
		echo reset >/proc/iotally/control
		"$@" count=5' "$TMP" "${READ[@]}"
	assert_match "the outer window" "$(<"$TMP/outer")" '"read_ios":47,.*"read_bytes":192512,'
	assert_match "the inner window" "$(<"$TMP/inner")" $'TIME\nvda +read +12 +48KiB '
	assert_stats vda read_ios=5
}

run_stands_in_for_its_command() {
	local status=0

	load
	iotally run vda -- sh -c 'cat; echo err >&2; exit 42' <<<in >"$TMP/out" 2>"$TMP/err" || status=$?
	assert_eq "status and output" "$status $(<"$TMP/out")" "42 in"
	assert_match "standard error" "$(<"$TMP/err")" $'^err\nDEVICE '

	background iotally run -o "$TMP/report" -- sh -c '"$@" count=3; : >$0/ready; exec sleep 1d' \
		"$TMP" "${READ[@]}"
	wait_for test -e "$TMP/ready"
	kill -TERM "$PID"
	wait "$PID" || status=$?
	assert_eq "status after SIGTERM" $status 143
	assert_match "the report" "$(<"$TMP/report")" "vda +read +3 "
}

report_needs_no_module() {
	cd "$TMP"
	load
	iotally record -o a.rec 0.1 -- "${READ[@]}" count=100
	assert_fails "a.rec exists: .*--force" iotally record -o a.rec -- true
	assert_fails "is a block device" iotally record --force -o /dev/vda -- true
	cat /proc/iotally/snapshot >b.txt
	reads vda 150
	cat $DEBUGFS/snapshot >>b.txt
	unload iotally

	assert_match "the summary" "$(iotally report a.rec)" "vda +read +100 +400KiB "
	assert_match "the comparison" "$(iotally report a.rec b.txt)" "read_ios +100 +150 +\+50.0%"
	assert_match "the picture" "$(iotally report --svg a.rec)" ">vda<.*class='heat'[^>]*>.<rect "
}

a_killed_recording_reads() {
	load
	background iotally record -o "$TMP/rec" vda 0.2
	wait_for has_lines "$TMP/rec" 'end ' 1
	reads vda 25
	next_reading "$TMP/rec" 'end '
	kill -KILL "$PID"
	wait "$PID" 2>/dev/null || true
	assert_match "the summary" "$(iotally report "$TMP/rec")" "vda +read +25 "
}

a_full_disk_ends_the_recording() {
	local rec=$TMP/small/rec

	load
	mkdir "$TMP/small"
	mount -t tmpfs -o size=64k small "$TMP/small"
	defer umount "$TMP/small"
	assert_fails "No space left on device: the recording ends" iotally record -o "$rec" 10ms
	# The disk may have filled at the very end of a snapshot.
	[[ $(tail -n 1 "$rec") != 'end devices='[0-9]* ]] || truncate -s -5 "$rec"
	assert_match "the report" "$(iotally report -d vda "$rec" 2>&1)" \
		"cut short: using the $(head -n -1 "$rec" | grep -c '^end ') before it.*vda +read +0 "
}

run_cases stat_follows_devices_and_the_module stat_outlasts_the_moment_of_a_reload \
	stat_shows_a_hung_disk run_reports_exactly_its_window run_stands_in_for_its_command \
	report_needs_no_module a_killed_recording_reads a_full_disk_ends_the_recording
