#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The bytes that a snapshot takes in a history. An emulator's uneven timing fills more
# buckets than a disk would, so this machine is the harder case.
# vm: default
set -eu -o pipefail
# shellcheck source=selftests/lib/history.sh
. "$(dirname "$0")/../lib/history.sh"

# A first snapshot is stored whole. The service has one in 120, and this has twice as many.
SNAPSHOTS=60

# row TITLE
row() {
	iotally record --cgroups --keep 7d -o "$HISTORY" 1 $((SNAPSHOTS - 1))
	iotally record --cgroups -o "$TMP/text" -- true
	printf '%-32s %8d %8d %8d\n' "$1" $(($(stat -c %s "$TMP/text") / 2)) \
		$(($(du -sB1 "$HISTORY" | cut -f1) / SNAPSHOTS)) \
		$(($(iotally slow --json -f "$HISTORY" | wc -l) / SNAPSHOTS))
	rm -r "$HISTORY" "$TMP/text"
}

echo "Bytes for each snapshot of 4 busy and 120 idle disks, on Linux $RELEASE"
printf '%-32s %8s %8s %8s\n' '' text history "slow I/Os"
many_disks completion_nsec=1000000
busy_disks
row "one busy cgroup"
stop_fio
busy_cgroups
row "100 busy cgroups"
