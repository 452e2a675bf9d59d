#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A kernel without cgroups, whose bios have no timestamp either.
# kernels: no-cgroups
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

counts_and_says_what_it_lacks() {
	load
	null_disk nullb0
	blkpg add /dev/nullb0 1 2048 65536
	dm_disk top "0 2048 linear /dev/nullb0p1 0"
	put "$DEBUGFS/control" reset
	reads "$DM" 5
	assert_stats nullb0 read_ios=5 read_latency_ns=absent
	assert_child nullb0 partition nullb0p1 read_ios=5
	holds "$DM" 'S[read_ios] == 5 && S[read_latency_ns] > 0'
	assert_match dump "$(iotally dump --cgroups nullb0 2>&1 >/dev/null)" CONFIG_BLK_CGROUP
	assert_match top "$(iotally top -b 0.1 1 2>&1)" CONFIG_BLK_CGROUP
}

# vda has no FUA, so the write ends only after a flush, and then has no time of its own.
logs_a_slow_write_by_its_service_time() {
	load slow_ms=0
	dd if=/dev/zero of=/dev/vda oflag=direct,dsync bs=8k seek=3 count=1 status=none
	assert_eq "the writes" "$(iotally slow --json vda | jq -c 'select(.op == "write" and .sector) |
		[.sector, .bytes, .latency_ns, .service_ns > 0]')" '[48,8192,null,true]'
}

run_cases counts_and_says_what_it_lacks logs_a_slow_write_by_its_service_time
