#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The time of a scrape with many disks, beside node_exporter's diskstats collector.
# vm: icount
set -eu -o pipefail
# shellcheck source=selftests/lib/export.sh
. "$(dirname "$0")/../lib/export.sh"

ACTIVE=4
ROUNDS=5
PROTOBUF='application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited'

# Microseconds of one scrape of ADDRESS, as the client sees them.
timed() {
	local began=${EPOCHREALTIME/./}

	fetch "$1/metrics" "${@:2}" >"$TMP/body"
	echo $((${EPOCHREALTIME/./} - began))
}

median() {
	local i

	for ((i = 0; i < ROUNDS; i++)); do
		timed "$@"
	done | sort -n | sed -n "$((ROUNDS / 2 + 1))p"
}

# Print a column of results for this many disks, the guest's own included.
measure() {
	local own=(/sys/block/*) i

	DEFERRED=()
	trap end_case EXIT
	mkdir -p "$TMP"
	probe null_blk nr_devices=$(($1 - ${#own[@]})) hw_queue_depth=4 no_sched=1
	load
	for ((i = 0; i < ACTIVE; i++)); do
		reads nullb$i 1000
		writes nullb$i 1000
	done
	start_server $EXPORTER iotally serve
	start_node_exporter --collector.diskstats

	median $NODE_EXPORTER
	assert_eq "disks of node_exporter" "$(grep -c ^node_disk_io_now "$TMP/body")" "$1"
	timed $EXPORTER
	median $EXPORTER
	assert_eq "disks of iotally" "$(grep -c ^iotally_device_info "$TMP/body")" "$1"
	assert_eq "active disks" "$(grep -c ^iotally_enabled "$TMP/body")" $ACTIVE
	median $EXPORTER --header "Accept: $PROTOBUF"
}

(measure 400) >/run/few
(measure 4096) >/run/many

echo "Milliseconds per scrape on Linux $RELEASE, at one instruction a nanosecond; $ACTIVE disks active"
printf '%s\n' "node_exporter, diskstats only" "iotally, its first scrape" "iotally, text" \
	"iotally, protobuf" | paste - /run/few /run/many | awk -F'\t' '
	NR == 1 { peer = $3; printf "%-30s %10s %11s %7s %6s\n", "", "400 disks", "4096 disks", "growth", "ratio" }
	{ printf "%-30s %10.1f %11.1f %6.1fx %6.3f\n", $1, $2 / 1000, $3 / 1000, $3 / $2, $3 / peer }'
