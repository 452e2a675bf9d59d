#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Files that users keep must open in every later release. The module and
# "iotally record" wrote fixtures/version1.*: never regenerate them.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

SNAPSHOT=$FIXTURES/version1.snapshot
RECORDING=$FIXTURES/version1.recording

# What a report of FILE must hold, worked out here: each value and each histogram's
# count that is not zero. That is raw - base of a lone snapshot, or else last - first.
values_in_text() {
	awk -v snapshots="$(grep -c '^end ' "$1")" '
		$1 == "iotally-snapshot" { n++ }
		$1 == "device" { device = substr($3, 6); place = device }
		$1 == "queue" { place = device "/" $2 }
		$1 ~ /^(raw|base)/ {
			if (snapshots == 1)
				sign = $1 ~ /^raw/ ? 1 : -1
			else
				sign = $1 ~ /^base/ ? 0 : (n == snapshots) - (n == 1)
			for (i = $1 ~ /buckets/ ? 3 : 2; i <= NF; i++) {
				split($i, pair, "=")
				sum[place " " ($1 ~ /buckets/ ? $2 ".count" : pair[1])] += sign * pair[2]
			}
		}
		END { for (key in sum) if (sum[key]) printf "%s %.0f\n", key, sum[key] }' "$1" | sort
}

values_in_report() {
	iotally report --json --queues "$1" 2>warnings | jq -r '.devices[] | .name as $name |
		., (.queues[] | .name = "\($name)/\(.queue)") | .name as $place |
		(.counters | to_entries[]),
		(.histograms | to_entries[] | {key: "\(.key).count", value: ([.value.buckets[][1]] | add)}) |
		select(.value > 0) | "\($place) \(.key) \(.value)"' | sort
}

opens_whole() {
	same "$(values_in_report "$1")" "$(values_in_text "$1")"
	same "$(<warnings)" ""
	same "$(iotally list --json -f "$1" | jq -c '[.devices[] | [.name, .source, .enabled]]')" \
		'[["nvme0n1","block",true],["vda","block",false],["vblk0","vblk",true],["vblka","block",true],["dm-0","block",true]]'
}

# After a reset came 7 reads of nvme0n1. Then, while recording, 50 writes of 8 KiB
# and an fsync went to vg-root on top of it, and 20 reads to the sample driver.
test_a_snapshot_of_version_1_opens_whole() {
	opens_whole "$SNAPSHOT"
	has "$(iotally dump "$SNAPSHOT" | squeeze)" '^nvme0n1 read 7 28KiB 0 '
}

test_a_recording_of_version_1_opens_whole() {
	local table

	opens_whole "$RECORDING"
	table=$(iotally report "$RECORDING" | squeeze)
	has "$table" '^nvme0n1 read 0 '
	has "$table" '^dm-0 \(vg-root\) write 51 400KiB 0 '
	has "$table" '^vblk0 queues doorbells 20 '
}

# "record --keep" wrote it from the snapshots of the recording.
test_a_history_of_version_1_opens_whole() {
	same "$(values_in_report "$FIXTURES/version1.history")" "$(values_in_text "$RECORDING")"
	same "$(<warnings)" ""
	same "$(iotally stat --json -f "$FIXTURES/version1.history")" "$(iotally stat --json -f "$RECORDING")"
}

test_a_recording_reads_after_a_trip_through_mail() {
	{
		echo "Here is the run that you asked for."
		sed 's/.*/> &  \r\n/' "$RECORDING"
		printf -- '-- \r\nSent from the data centre'
	} >mail
	same "$(iotally report --json mail)" "$(iotally report --json "$RECORDING")"
}

run_tests
