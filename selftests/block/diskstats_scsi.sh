#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# I/Os, bytes, flushes and merges equal diskstats on SCSI.
# kernels: 6.1 6.12 6.12-rt backports debug
# shellcheck source=selftests/lib/workloads.sh
. "$(dirname "$0")/../lib/workloads.sh"

ignores_passthrough() {
	load
	scsi_disk
	put "$DEBUGFS/control" reset
	put /sys/block/sda/device/rescan 1
	assert_stats sda read_ios=0 write_ios=0 in_flight=0
}

run_cases "equals_diskstats sda "{none,mq-deadline} ignores_passthrough
