#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The CPU time that the recorder takes for a snapshot, in the kernel and outside it,
# and that a reader takes for one minute of the history.
# vm: icount
set -eu -o pipefail
# shellcheck source=selftests/lib/history.sh
. "$(dirname "$0")/../lib/history.sh"

SNAPSHOTS=20

# cpu_ms COMMAND...
cpu_ms() {
	local TIMEFORMAT='%3U %3S'

	{ time "$@" >/dev/null; } 2>&1 | awk '{ print 1000 * ($1 + $2) }'
}

# record_ms INTERVALS
record_ms() {
	cpu_ms iotally record --cgroups --keep 7d -o "$(mktemp -dp "$TMP")" 0.1 "$1"
}

# recording TITLE. The short run has what a start costs.
recording() {
	echo "$(record_ms 1) $(record_ms $((SNAPSHOTS + 1)))" | awk -v title="$1" -v count=$SNAPSHOTS '
		{ ms = ($2 - $1) / count; printf "%-44s %8.1f ms, %.2f%% of a CPU at 5 s\n", title, ms, ms / 50 }'
}

# reading TITLE SEGMENTS: so many come before the one that is read. They are links to it.
reading() {
	local first=$((${TIMES[0]%.*} - 600 * ($2 + 1)))

	mkdir "$TMP/$2"
	ln "$HISTORY"/*.history "$TMP/$2"
	seq -f @%.0f $first 600 $((first + 600 * ($2 - 1))) |
		date -uf - "+$TMP/$2/000001-%Y%m%dT%H%M%S.000000000Z.history" |
		perl -lne 'BEGIN { $from = shift } link $from, $_ or die' "$HISTORY"/*.history
	printf '%-44s %8d ms\n' "$1" \
		"$(cpu_ms iotally stat -f "$TMP/$2" --since "@${TIMES[53]}" --until "@${TIMES[64]}")"
}

echo "CPU time with 4 busy and 120 idle disks on Linux $RELEASE, at one instruction a nanosecond"
many_disks completion_nsec=50000000
busy_disks
recording "a snapshot, with one busy cgroup"

# The service's segments have 120 snapshots, and a minute is 12. These are in the middle.
iotally record --cgroups --keep 7d -o "$HISTORY" 50ms 65
stop_fio
mapfile -t TIMES < <(iotally stat --json -f "$HISTORY" nullb0 | jq '.realtime_ns / 1e9')
reading "stat of one minute out of one hour" 5
reading "stat of one minute out of seven days" 1007

busy_cgroups
recording "a snapshot, with 100 busy cgroups"
# A guest that runs in real time cannot keep up with so many processes.
show_size "its size" 0.25
