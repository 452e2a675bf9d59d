#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A disk changes its shape, and its requests go wrong.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

SCSI_DEBUG=/sys/bus/pseudo/drivers/scsi_debug

# cycle DEVICE FILE VALUE...
cycle() {
	local value

	for value in "${@:3}"; do
		put "$2" "$value"
		progress "$1"
	done
}

schedulers() {
	load
	stress "$1" repeat 10 cycle "$1" "/sys/block/$1/queue/scheduler" mq-deadline kyber none
}

nr_requests() {
	load
	null_disk nullb0 irqmode=2 completion_nsec=1000000
	put /sys/block/nullb0/queue/scheduler "$1"
	stress nullb0 repeat 10 cycle nullb0 /sys/block/nullb0/queue/nr_requests 4 "$2" 16
}

hardware_queues() {
	load
	null_disk nullb0 irqmode=2 completion_nsec=1000000 submit_queues=1 poll_queues=0
	stress nullb0 repeat 20 cycle nullb0 /sys/kernel/config/nullb/nullb0/submit_queues 2 1
}

# inject OPTS EVERY_NTH EXPRESSION: until the raw values R satisfy it.
inject() {
	put $SCSI_DEBUG/opts "$1"
	put $SCSI_DEBUG/every_nth "$2"
	wait_for holds_raw sda "$3"
	put $SCSI_DEBUG/every_nth 0
}

faulty_disk() {
	load
	scsi_disk delay=1
	put /sys/block/sda/queue/scheduler "$1"
	short_timeouts sda
}

timeouts() {
	faulty_disk "$1"
	stress sda inject 4 50 'R[requeues] >= 8'
}

requeues() {
	faulty_disk "$1"
	stress sda inject 0x8000 5 'R[requeues] >= 200'
}

# The driver transfers half of a read, and the rest is issued again.
partial_completions() {
	faulty_disk "$1"
	stress sda inject 0x100 3 'R[requeues] >= 100'
	assert_match "sizes of reads" \
		"$(sed -n '/ name=sda /,$s/^raw-buckets read_size_bytes //p' /proc/iotally/snapshot)" \
		'^12='
}

run_cases "schedulers "{nvme0n1,vda} "nr_requests none 64" "nr_requests mq-deadline 512" \
	hardware_queues {timeouts,requeues,partial_completions}" "{none,mq-deadline}
