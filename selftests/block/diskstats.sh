#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# I/Os, bytes, flushes and merges equal diskstats on NVMe and virtio.
#
# In 6.12, nvme and sd take a queue's limits_lock in opposite orders. lockdep
# reports that if one boot sees writeback to NVMe and a SCSI disk's removal.
# vm: alone
# shellcheck source=selftests/lib/workloads.sh
. "$(dirname "$0")/../lib/workloads.sh"

counts_with_iostats_off() {
	load
	null_disk nullb0 no_sched=1
	reads nullb0 1
	put /sys/block/nullb0/queue/iostats 0
	put "$DEBUGFS/control" reset
	reads nullb0 50
	assert_stats nullb0 read_ios=50 read_bytes=204800 service_untimed=0 wait_untimed=50
	assert_settled nullb0
}

an_empty_write_is_in_no_histogram() {
	load
	sync /dev/nvme0n1
	assert_stats nvme0n1 write_ios=1 write_bytes=0 flush_ios=1 service_untimed=0
	assert_eq "timed writes" "$(histogram_count nvme0n1 write_service_ns)" 0
	assert_eq "timed flushes" "$(histogram_count nvme0n1 flush_service_ns)" 1
}

run_cases "equals_diskstats "{nvme0n1,vda}" "{none,mq-deadline} counts_with_iostats_off \
	an_empty_write_is_in_no_histogram
