#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# More requests are partly complete at once than the 16 that a disk remembers.
# The clock counts instructions, so the driver's delay outlasts the set-up on any host.
# vm: icount
# kernels: 6.1 6.12 6.12-rt backports debug
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

SCSI_DEBUG=/sys/bus/pseudo/drivers/scsi_debug

# The driver transfers half of each of COUNT reads of 64 KiB, and later the rest.
read_in_halves() {
	put "$DEBUGFS/control" reset
	put $SCSI_DEBUG/opts 0x100
	put $SCSI_DEBUG/every_nth 1
	background run_fio sda --rw=read:64k --bs=64k --iodepth="$1" --iodepth_batch="$1" \
		--io_size=$(($1 * 64))k
	wait_for holds sda "S[in_flight] == $1"
	put $SCSI_DEBUG/every_nth 0
	put $SCSI_DEBUG/opts 0
	wait "$PID"
	assert_stats sda read_ios="$1" read_bytes=$(($1 * 65536)) requeues="$1" read_errors=0 \
		service_untimed=0
	assert_diskstats sda
	assert_settled sda
}

sizes() {
	sed -n 's/^read_size_bytes //p' "$DEBUGFS/devices/sda/histograms" | xargs
}

bytes_stay_exact() {
	load
	scsi_disk
	put /sys/block/sda/queue/scheduler "$1"
	put $SCSI_DEBUG/ndelay $((900 * MS))
	read_in_halves 24
	assert_eq "sizes, of which 8 are the last part's" "$(sizes)" "32768 8 65536 16"
	read_in_halves 16
	assert_eq "sizes, once there is room again" "$(sizes)" "65536 16"
}

run_cases "bytes_stay_exact "{none,mq-deadline}
