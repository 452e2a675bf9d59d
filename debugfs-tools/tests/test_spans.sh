#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Ways to name stored data, and what is said when it lacks a part of what was asked for.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

make_history() {
	steady 0 19 | snapshots | record_all --keep 1d -o history
	rm -r root
}

test_a_history_is_an_operand_as_a_recording_is() {
	local command

	make_history
	for command in slow stat hist "top -b"; do
		# shellcheck disable=SC2086 # several words
		same "$(iotally $command history sda 2>&1)" "$(iotally $command -f history sda 2>&1)"
	done
	mkdir other
	refused 1 "not loaded" stat other
}

test_a_segment_is_read_alone() {
	make_history
	cp history/*.history copy
	same "$(reads history/*.history), $(reads copy --since @$((EPOCH + 9)))" "sda 190, sda 100"
	same "$(iotally stat copy)" "$(iotally stat history)"
	refused 0 "nothing to show" slow copy
	refused 1 "nothing from .* other files of its history" report copy --since @$((EPOCH + 99))
	refused 1 "copy is a segment of a history" dump copy
	refused 1 "standard input is a segment of a history" report - <copy
}

test_a_window_of_zstd_that_is_too_large_is_named() {
	steady 0 1 | snapshots | zstd -q --long=28 >rec.zst
	refused 1 "window of over 128 MiB.*zstd -d --long=31" report - <rec.zst
	same "$(zstd -qdc --long=31 rec.zst | reads -)" "sda 10"
}

test_slow_says_that_a_span_is_outside() {
	local file

	steady 0 19 | snapshots | sed '/^end /i slow-log slow_ns=100000000 logged=0 overwritten=0 after=0' >rec
	make_history
	for file in history rec; do
		refused 1 "has nothing in that span: it begins at 2023-11-14 22:00:00" \
			slow -f $file --since @$((EPOCH - 8 * 3600)) --until @$((EPOCH - 7 * 3600))
		refused 1 "has nothing" slow --json -f $file --since @$((EPOCH + 3600))
		refused 0 "nothing to show" slow -f $file --since @$((EPOCH + 5)) --until @$((EPOCH + 6))
	done
}

test_a_disk_that_was_disabled_for_a_while_is_named() {
	local command

	snapshots >rec <<-EOF
	0 sda,reads=0 sdb,enabled=0 sdc
	10 sda,reads=10 sdb,enabled=0 sdc
	20 sda,reads=15,enabled=0 sdb,enabled=0 sdc
	30 sda,reads=20 sdb,enabled=0 sdc
	40 sda,reads=30 sdb,enabled=0 sdc
	EOF
	for command in report "top --total -f" hist; do
		# shellcheck disable=SC2086 # several words
		iotally $command rec 2>said >/dev/null
		same "$(grep disabled said)" \
			"iotally: rec: sda was disabled for up to 20.0s of 40.0s: its I/O in that time is missing from totals and rates"
	done
	lacks "$(iotally top --total -f rec sdc 2>&1)" disabled
	lacks "$(iotally report rec --since @$((EPOCH + 30)) 2>&1)" "was disabled"
}

run_tests
