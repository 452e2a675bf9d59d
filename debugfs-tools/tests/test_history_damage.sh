#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A bad file costs a history that file alone, and only recorded time makes a file old.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

# keep [OPTION...]: add the snapshots that standard input describes to "h", 10 s to a segment.
keep() {
	snapshots | record_all -o h --keep 80s "$@"
}

segment() {
	printf 'h/%06d-20231114T2200%02d.000000000Z.history' "${2-1}" "$1"
}

# spoil HOW FILE
spoil() {
	case $1 in
	key) sed -i '1s/version/xersion/' "$2" ;;
	newer) sed -i '1s/version=1/version=2/' "$2" ;;
	size) sed -i '2s/^[0-9]*/260000000/' "$2" ;;
	empty) : >"$2" ;;
	header) sed -i 1q "$2" ;;
	foreign) cp "$FIXTURES/round.recording" "$2" ;;
	directory) rm "$2" && mkdir "$2" ;;
	pipe) rm "$2" && mkfifo "$2" ;;
	link) ln -sf nowhere "$2" ;;
	packed) gzip "$2" ;;
	esac
}

test_a_bad_file_is_named_and_the_rest_is_read_and_continued() {
	local how second

	steady 0 29 | keep
	mv h intact
	for how in key newer size empty header foreign directory pipe link packed; do
		for second in 10 20; do
			rm -rf h
			cp -r intact h
			spoil $how "$(segment $second)"
			same "$how $(ulimit -v 300000; reads h 2>said)" "$how sda $((second == 10 ? 290 : 190))"
			same "$(grep -c "$(segment $second)" said)" 1
			steady 30 32 | keep 2>/dev/null
			same "$how $(reads h 2>/dev/null)" "$how sda 320"
		done
	done
}

test_a_file_that_was_copied_in_is_not_counted_twice() {
	steady 0 29 | keep
	cp "$(segment 10)" "$(segment 10 2)"
	same "$(reads h 2>said)" "sda 290"
	same "$(<said)" "iotally: $(segment 10 2) is out of order, as a copy would be: skipping its older snapshots"

	rm "$(segment 10 2)"
	printf '%s\n' "15 load=other sdb" "16 load=other sdb" | snapshots | record_all -o other --keep 1d
	cp other/*.history h
	same "$(iotally report --json -d sda h 2>said | jq '[.devices[].counters.read_ios] | add')" 280
	has "$(<said)" "$(segment 20) does not continue the file before it"
}

test_a_limit_needs_its_unit() {
	local before

	steady 0 29 | keep
	before=$(cksum h/*)
	refused 2 "--keep 2 has no unit: write 2d" record --keep 2 -o h
	refused 2 "--keep 1.5 has no unit" record --keep 1.5 -o h
	refused 2 "--max-size 500 has no unit: write 500M" record --max-size 500 -o h
	refused 2 "--max-size 500B has no room" record --max-size 500B -o h
	same "$(cksum h/*)" "$before"
}

test_a_lower_limit_says_what_it_removes() {
	steady 0 49 | keep
	steady 50 51 | keep --keep 9s 2>said
	same "$(<said)" "iotally: removed the 4 oldest files of h, which were beyond its limit"
}

test_time_without_the_module_does_not_count() {
	{ steady 0 44; steady 1000 1014; steady 1019 1029; } | keep
	same "$(reads h --until "@$((EPOCH + 44))")" "sda 440"
}

test_starts_that_record_little_or_nothing_do_not_count_as_more() {
	local start

	steady 0 39 | keep
	for start in {100..900..100}; do
		steady "$start" $((start + 1)) | FILE_LIMIT=10 keep 2>&1 | cat >said || true
		has "$(<said)" "2 snapshots could not be written"
	done
	same "$(echo h/*.history | wc -w)" 4
	for start in {2..10}; do
		: >"h/$(printf %06d "$start")-20231115T$((start + 10))0000.000000000Z.history"
	done
	for start in {100100..100900..100}; do
		steady "$start" $((start + 1)) | keep 2>/dev/null
	done
	same "$(reads h --until "@$((EPOCH + 39))" 2>/dev/null)" "sda 390"
}

test_time_adds_up_over_runs() {
	local start

	for start in {0..1100..100}; do
		steady "$start" $((start + 9)) | keep
	done
	# The last run, and the nine before it that make 81 s.
	same "$(echo h/*.history | wc -w)" 10
}

# Give the stand-in kernel's next reading this second's snapshot.
feed() {
	steady "$1" "$1" | snapshots >now
	kernel_has now
}

# start_recorder DIRECTORY: sets RECORDER.
start_recorder() {
	feed 1
	iotally record --keep 1d -o "$1" 20ms 2>said &
	RECORDER=$!
	await has_reads "$1" 0
}

has_reads() {
	[[ $(reads "$1" 2>/dev/null) == "sda $2" ]]
}

test_recording_goes_on_when_its_files_are_taken_away() {
	local how

	for how in 'mv h old; mkdir -p h' 'mv h old' 'rm h/*' 'truncate -s 0 h/*.history' 'gzip -f h/*.history'; do
		rm -rf h old
		start_recorder h
		kill -STOP $RECORDER
		eval "$how"
		kill -CONT $RECORDER
		await has_reads h 0
		feed 2
		await has_reads h 10
		refused 1 "another recorder" record --keep 1d -o h -- true
		kill $RECORDER
		wait $RECORDER
	done
}

test_the_recorder_ends_if_its_directory_cannot_come_back() {
	local status=0

	mkdir parent
	start_recorder parent/h
	mv parent gone
	wait $RECORDER || status=$?
	same $status 1
	has "$(<said)" "cannot keep a history in parent/h: No such file"
}

run_tests
