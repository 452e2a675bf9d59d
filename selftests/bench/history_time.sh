#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The CPU time that the recorder takes for a snapshot, in the kernel and outside it.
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
