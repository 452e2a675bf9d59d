#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --keep, and the spans that --since and --until read.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

# keep [OPTION...]: add the snapshots that standard input describes to the history "h".
keep() {
	snapshots | record_all -o h --keep 7d "$@"
}

at() {
	echo "@$((EPOCH + $1))"
}

test_a_history_reads_as_its_recording_does() {
	local command

	steady 0 300 | snapshots >plain
	steady 0 300 | keep
	same "$(echo h/*)" "$(printf 'h/000001-20231114T220%s00.000000000Z.history ' 0 2 4)h/lock"
	for command in "report --json" "stat --json -f" "hist -f"; do
		# shellcheck disable=SC2086 # a word for each option
		same "$(iotally $command h 2>&1)" "$(iotally $command plain)"
	done
}

test_a_span_has_the_intervals_that_it_overlaps() {
	local source

	steady 0 300 | snapshots >plain
	steady 0 300 | keep
	for source in h plain; do
		same "$(reads $source --since '2023-11-14 22:01' --until 22:02:30)" "sda 900"
		same "$(reads -f $source --since "$(at 119)" --until "$(at 120)")" "sda 10"
		same "$(reads $source --since "$(at 119).5" --until "$(at 120).5")" "sda 20"
		same "$(reads $source --since "$(at 239).5" --until "$(at 239).5")" "sda 10"
		same "$(reads $source --since 2023-11-14T23:04+01:00)" "sda 600"
		same "$(reads $source --until "$(at 7)")" "sda 70"
		same "$(iotally stat -f $source --since "$(at 60)" --until "$(at 62)" | grep -v ^Device |
			awk '{ print $2 }' | xargs)" "22:01:01 10.00 22:01:02 10.00"
		has "$(iotally hist -f $source --since "$(at 60)" --until "$(at 65)")" '^sda: latency, over 5.00s'
	done
	refused 1 "plain has nothing .* lasts from 2023-11-14 22:00:00 .* to 2023-11-14 22:05:00" \
		report --since yesterday plain
	refused 1 "h has nothing from its start to 2020-01-01" stat --until 2020-01-01 -f h
}

# Reading any of the other segments would give a warning.
test_a_minute_of_a_week_opens_only_its_own_segments() {
	local name

	steady 0 300 | keep
	for name in $(seq -f @%.0f $((EPOCH - 600 * 500)) 600 $((EPOCH + 600 * 500)) |
		date -f - +%Y%m%dT%H%M%S | grep -v 20231114T220000); do
		echo garbage >"h/000001-$name.000000000Z.history"
	done
	same "$(reads h --since "$(at 90)" --until "$(at 150)" 2>&1)" "sda 600"
	same "$(iotally report h 2>&1 | grep -c damaged)" 1000
}

test_a_gap_shows_as_a_gap() {
	local gap='gap of 90.0s: no snapshots from 2023-11-14 22:00:10 \+0000 to 2023-11-14 22:01:40 \+0000'

	steady 0 10 | keep
	steady 100 110 | keep
	has "$(iotally stat -f h)" "^$gap$"
	same "$(iotally stat --json -f h | jq -c 'select(.elapsed_ns != 1e9) | [.gap, .elapsed_ns, .devices]')" \
		'[true,90000000000,[]]'
	has "$(iotally hist -f h 2>&1)" "^iotally: $gap$"
	# The counters know how much happened in the gap, but not when.
	same "$(reads h 2>said)" "sda 1100"
	has "$(<said)" "^iotally: h: $gap$"
	same "$(iotally report --json h | jq -c '[.gaps[].elapsed_ns]')" '[90000000000]'
	same "$(reads h --since "$(at 50)")" "sda 100"
	same "$(status_of report h --since "$(at 50)" --until "$(at 60)")" 1
	has "$(<said)" "that is in a gap"
}

test_a_reboot_and_a_reload_lose_nothing() {
	{ steady 0 5; echo "6 load=b sda,reads=3"; } | keep
	printf '%s\n' "-900 load=c clock=1000 sda,reads=20" "-899 load=c clock=1000 sda,reads=27" | keep
	same "$(reads h)" "sda $((50 + 3 + 27))"
	same "$(reads h --since "$(at 100)")" "sda 7"
}

test_a_step_of_the_clock_loses_nothing() {
	{ steady 0 10; steady 11 20 clock=-3600; steady 21 30 clock=$((86400 * 3650)); steady 31 40; } | keep
	same "$(reads h 2>&1)" "sda 400"
	same "$(reads h --since "$(at -3590)" --until "$(at -3585)")" "sda 50"
	same "$(reads h --since 2030-01-01)" "sda 100"
	# What lies between its two parts is not in the span.
	same "$(reads h --since "$(at 5)" --until "$(at 35)" 2>&1)" "sda 100"
}

test_an_hour_that_came_twice_is_read_twice() {
	{ steady 0 200; steady 201 400 clock=-200; } | keep
	same "$(reads h --since "$(at 150)" --until "$(at 160)")" "sda 200"
}

test_a_cut_or_a_changed_byte_loses_only_what_follows_it() {
	local segment size whole

	steady 0 2 | keep
	segment=$(echo h/*.history)
	whole=$(stat -c %s "$segment")
	rm -r h
	steady 0 3 | keep
	cp "$segment" intact
	for size in $(seq $((whole + 1)) 7 $(($(stat -c %s intact) - 1))); do
		head -c "$size" intact >"$segment"
		same "$(reads h 2>said)" "sda 20"
		has "$(<said)" "cut short or damaged: using its first 3 snapshots"
		truncate -r intact "$segment"
		same "$(reads h 2>said)" "sda 20"
	done
	cp intact "$segment"
	printf X | dd of="$segment" bs=1 seek=$((whole + 40)) conv=notrunc status=none
	same "$(reads h 2>said)" "sda 20"
	: >h/000001-20231114T220003.500000000Z.history
	steady 4 6 | keep
	same "$(reads h 2>said)" "sda 60"
}

test_keep_prunes_the_oldest_and_nothing_else() {
	mkdir h
	touch h/{notes,000001-19990101T000000.000000000Z.history.xz}
	steady 0 400 | keep --keep 80s
	# Segments of 10 s: the last began at 400.
	same "$(iotally report --json h | jq '.elapsed_ns / 1e9')" 80
	ls h/notes h/*.xz
}

test_max_size_bounds_the_directory() {
	steady 0 1000 | keep --max-size 64k
	(($(du -cB1 h/* | awk 'END { print $1 }') <= 65536))
	(($(cat h/* | wc -c) > 49152))
	same "$(reads h --since "$(at 900)")" "sda 1000"
}

test_two_recorders_cannot_share_a_directory() {
	local first

	steady 0 0 | snapshots >one
	kernel_has one
	iotally record --max-size 1M -o h 1h &
	first=$!
	await compgen -G 'h/*.history'
	refused 1 "another recorder is writing to ./h/" record --keep 1d -o ./h/ -- touch ran
	[[ ! -e ran ]]
	kill -KILL $first
	wait $first || true
	iotally record --keep 1d -o h -- true
}

test_a_failed_write_is_reported_and_leaves_whole_entries() {
	local status=0

	steady 0 100 | FILE_LIMIT=4096 keep 2>said || status=$?
	same $status 1
	has "$(<said)" "cannot write h/.*: File too large: keeping the snapshots in memory"
	has "$(<said)" "[0-9]+ snapshots could not be written to h"
	has "$(reads h 2>&1)" '^sda [1-9][0-9]0$'
}

test_cgroups_are_kept_where_the_module_has_them() {
	snapshot_of "$FIXTURES/latency.recording" 1 >first
	snapshot_of "$FIXTURES/latency.recording" 2 >second
	kernel_has first
	cp first root/proc/iotally/all
	iotally record --cgroups -p --keep 1d -o h 1h -- cp second root/proc/iotally/all
	same "$(iotally report --cgroups -p -d nullb2 --json h |
		jq -c '.devices[0] | [.partitions[], .cgroups[] | .counters.read_ios] | sort')" '[100,900,1000]'
	cp first root/proc/iotally/all
	iotally record --cgroup db -p -o narrow 1h -- cp second root/proc/iotally/all
	same "$(iotally report --cgroups -p -d nullb2 --json narrow | jq -c '.devices[0]')" \
		"$(iotally report --cgroup db -p -d nullb2 --json h | jq -c '.devices[0]')"
	same "$(sed -n 's/^child-scope kind=cgroup .* name=\([^ ]*\).*/\1/p' narrow | sort -u)" /db
	has "$(iotally report --cgroups "$FIXTURES/version1.history" 2>&1)" "recorded without cgroups"
}

test_mistakes_get_a_remedy() {
	steady 0 1 | keep
	steady 0 0 | snapshots >one
	rm root/proc/iotally/snapshot
	kernel_has one
	mkdir empty
	refused 2 "--keep takes a time .* not 'week'" record --keep week -o h
	refused 2 "--max-size takes a size .* not '0'" record --max-size 0 -o h
	refused 2 "h is a directory: .* give --keep" record -o h
	refused 2 "a history is a directory" record --keep 1d -o -
	refused 1 "cannot keep a history in one: Not a directory" record --keep 1d -o one
	refused 2 "'3am' is not a time such as" stat --since 3am -f h
	refused 2 "--until, 2020-01-01 .* is before --since" hist --since 2021-01-01 --until 2020-01-01 -f h
	refused 2 "leave out INTERVAL" stat --since -10m -f h 1
	refused 1 "empty holds no history" report empty
	refused 1 "h is a directory: only" dump -f h
	sed -i '1s/version=1/version=2/' h/*.history
	refused 1 "history version 2 is unknown .* install a newer one" report h
}

run_tests
