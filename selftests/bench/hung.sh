#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The time of a snapshot, a reset and a disable with many dm devices, idle and hung.
set -eu -o pipefail
# shellcheck source=selftests/lib/hangs.sh
. "$(dirname "$0")/../lib/hangs.sh"

VOLUMES=1000

# Milliseconds, which are millions of instructions.
timed() {
	local began

	read_clock
	began=$NOW
	"$@" >/dev/null
	read_clock
	printf ' %8d' $(((NOW - began) / MS))
}

row() {
	printf '%-38s' "$1"
	timed cat /proc/iotally/snapshot
	timed put /proc/iotally/control reset
	timed put /proc/iotally/control disable
	put /proc/iotally/control enable
	echo
}

mkdir -p "$TMP"
ulimit -n $((2 * VOLUMES))
modprobe -a dm_mod dm_zero
dm_disk gate "0 65536 zero"
volumes=()
for ((i = 1; i <= VOLUMES; i++)); do
	echo -n "v$i,,$i,,0 65536 linear /dev/$DM 0;"
	volumes+=("dm-$i")
done >"$TMP/tables"
dmsetup create --concise "$(sed 's/;$//' "$TMP/tables")"

echo "Milliseconds with $VOLUMES dm devices on Linux $RELEASE, at an instruction a nanosecond"
printf '%-38s %8s %8s %8s\n' "" snapshot reset disable
for slots in 32768 262144; do
	load bio_slots=$slots
	start_reads "${volumes[@]}"
	finish_reads
	row "bio_slots=$slots, idle"
	hold
	start_reads "${volumes[@]}"
	assert_stats "dm-$VOLUMES" in_flight=1
	row "bio_slots=$slots, a read stuck on each"
	release
	finish_reads
	unload
done
