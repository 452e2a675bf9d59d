#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions in a driver's macros, and those added to an interrupt that is no disk's.
set -eu -o pipefail
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

COST=/sys/kernel/debug/iotally_test/cost

load
load_test_driver
driver register good 2 test0
# The first use asks for a queue's counters, and the second for this CPU's buckets.
for _ in 1 2; do
	cat $COST >/dev/null
	sleep 0.1
done
cat $COST >/run/probed
put /proc/iotally/control disable

echo "Instructions for drivers on Linux $RELEASE"
awk '$1 != "interrupt" { printf "%-36s %4d\n", $1 "()", $2 }' /run/probed
awk '$1 == "interrupt" { cost[n++] = $2 }
	END { printf "%-36s %+4d\n", "an unrelated interrupt", cost[0] - cost[1] }' /run/probed $COST
