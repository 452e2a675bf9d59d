#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The CPU time that the recorder takes for a snapshot, in the kernel and outside it,
# and that a reader takes for one minute of the history.
# vm: icount
set -eu -o pipefail
# shellcheck source=selftests/lib/history.sh
. "$(dirname "$0")/../lib/history.sh"

SNAPSHOTS=20

# cpu_ms INTERVALS
cpu_ms() {
	local TIMEFORMAT='%3U %3S'

	{ time iotally record --cgroups --keep 7d -o "$HISTORY" 0.5 "$1"; } 2>&1 |
		awk '{ print 1000 * ($1 + $2) }'
}

# row TITLE WORKLOAD. The short run has what a start costs.
row() (
	many_disks completion_nsec=50000000
	"$2"
	echo "$(cpu_ms 1) $(cpu_ms $((SNAPSHOTS + 1)))" | awk -v title="$1" -v count=$SNAPSHOTS '
		{ ms = ($2 - $1) / count; printf "%-32s %8.1f %14.2f%%\n", title, ms, ms / 50 }'
)

echo "The recorder's CPU time with 4 busy and 120 idle disks on Linux $RELEASE, at one instruction a nanosecond"
printf '%-32s %8s %15s\n' '' "ms each" "of a CPU at 5 s"
row "one busy cgroup" busy_disks
row "100 busy cgroups" busy_cgroups

# minute_ms SEGMENTS: as many come before the one that is read. They are links to it.
minute_ms() {
	local TIMEFORMAT='%3U %3S' first=$((${TIMES[0]%.*} - 600 * $1))

	mkdir "$TMP/$1"
	ln "$HISTORY"/*.history "$TMP/$1"
	seq -f @%.0f $first 600 $((first + 600 * ($1 - 1))) |
		date -uf - "+$TMP/$1/000001-%Y%m%dT%H%M%S.000000000Z.history" |
		perl -lne 'BEGIN { $from = shift } link $from, $_ or die' "$HISTORY"/*.history
	{ time iotally stat -f "$TMP/$1" --since "@${TIMES[53]}" --until "@${TIMES[64]}" >/dev/null; } 2>&1 |
		awk '{ print 1000 * ($1 + $2) }'
}

# The service's segments have 120 snapshots, of which a minute is 12. These are in the middle.
reading() (
	many_disks completion_nsec=50000000
	busy_disks
	iotally record --cgroups --keep 7d -o "$HISTORY" 20ms 119
	stop_fio
	mapfile -t TIMES < <(iotally stat --json -f "$HISTORY" nullb0 | jq '.realtime_ns / 1e9')
	printf '%-32s %8d\n' "out of one hour" "$(minute_ms 5)" "out of seven days" "$(minute_ms 1007)"
)

echo
printf '%-32s %8s\n' "stat of one minute" ms
reading
