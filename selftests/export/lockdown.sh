#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reading and resetting in a kernel that is locked down, as under Secure Boot.
# vm: after cgroup/v1
# shellcheck source=selftests/lib/export.sh
. "$(dirname "$0")/../lib/export.sh"

# The guest trusts no key of ours, so the module is loaded before the lock is set.
procfs_works_under_lockdown() {
	load
	put /sys/kernel/security/lockdown integrity
	assert_match lockdown "$(</sys/kernel/security/lockdown)" '\[integrity\]'
	reads nvme0n1 20
	assert_fails 'not permitted' put "$DEBUGFS/control" reset
	assert_stats nvme0n1 read_ios=20

	# Lazily, because the suite holds kmemleak's file open.
	umount -l /sys/kernel/debug
	defer mount -t debugfs debug /sys/kernel/debug
	assert_eq "reads before the reset" "$(reads_since_reset)" 20
	iotally reset nvme0n1
	reads nvme0n1 3
	assert_eq "reads after the reset" "$(reads_since_reset)" 3
	read_metrics iotally metrics
	assert_reads nvme0n1 23
	assert_fails "Input/output error" dd if=/dev/vdb of=/dev/null iflag=direct skip=1000000 count=1
	assert_match "the slow log" "$(iotally slow vdb)" " 1000000 .* EIO "
}

reads_since_reset() {
	iotally dump --json nvme0n1 | jq '.devices[0].counters.read_ios'
}

run_cases procfs_works_under_lockdown
