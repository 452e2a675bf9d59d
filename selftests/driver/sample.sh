#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The sample driver, on the second virtio disk: two queues with rings of 16, which
# a plugged batch of 32 requests always fills.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

VIRTIO=$(virtio_device vdb)
STOCK=/sys/bus/virtio/drivers/virtio_blk
TRACING=/sys/kernel/tracing

setup() {
	load
	put $STOCK/unbind "$VIRTIO"
	defer put $STOCK/bind "$VIRTIO"
	insmod "$MODULES/iotally_vblk.ko" "$@"
	defer unload iotally_vblk
}

sum() {
	echo $((${1// /+}))
}

never_binds_by_itself() {
	setup
	[[ ! -e /sys/block/vblka && ! -e $DEBUGFS/devices/vblk0 ]] || fail "it bound"
	assert_eq aliases "$(modinfo -F alias "$MODULES/iotally_vblk.ko")" ""
}

reads_what_the_stock_driver_wrote() {
	head -c 1M /dev/urandom >"$TMP/data"
	dd if="$TMP/data" of=/dev/vdb bs=1M oflag=direct conv=fsync status=none
	setup device="$VIRTIO"
	dd if=/dev/vblka bs=1M count=1 iflag=direct status=none | cmp - "$TMP/data"
}

counters_agree_with_the_kernel() {
	local ios batches

	# Debian 13's QEMU gives every ring 1,024 entries, whatever it is told.
	setup device="$VIRTIO" max_in_ring=16
	run_fio vblka --rw=randwrite --bs=32k --iodepth=64 --iodepth_batch=64 --size=4M \
		--numjobs=2 --offset_increment=4M --cpus_allowed=0,1 --cpus_allowed_policy=split \
		--norandommap=0 --verify=crc32c --verify_state_save=0
	assert_diskstats vblka
	assert_settled vblka
	ios=$(queue_values vblka ios)
	assert_match "both queues' I/Os" "$ios" '^[1-9][0-9]* [1-9][0-9]*$'
	assert_eq "completions by queue" "$(queue_values vblk0 completions_per_interrupt)" "$ios"

	read_stats vblka
	assert_between requeues "${S[requeues]}" 1 100000
	assert_eq "full rings" "$(sum "$(queue_values vblk0 queue_full)")" "${S[requeues]}"
	assert_eq "the disk's interrupts" "${S[interrupts]}" "$(interrupts "$VIRTIO-")"

	read_stats vblk0
	assert_between "the driver's interrupts" "${S[interrupts]}" 1 "$(interrupts "$VIRTIO-")"
	batches=$(($(histogram_count vblk0 queue0.completions_per_interrupt) + \
		$(histogram_count vblk0 queue1.completions_per_interrupt)))
	assert_eq "interrupts with work" $((${S[interrupts]?} - ${S[idle_interrupts]?})) $batches
}

# A return probe shows who called.
trace_doorbells() {
	put $TRACING/kprobe_events "r:doorbell virtqueue_notify"
	defer put $TRACING/kprobe_events ""
	put $TRACING/trace ""
	put $TRACING/events/kprobes/doorbell/enable 1
	defer put $TRACING/events/kprobes/doorbell/enable 0
}

# The virtio core keeps an interrupt that finds the ring empty from the driver.
# With one read at a time there is none, so the counts are equal.
one_interrupt_and_doorbell_a_read() {
	local before

	setup device="$VIRTIO"
	put "$DEBUGFS/control" reset
	trace_doorbells
	before=$(interrupts "$VIRTIO-")
	reads vblka 50
	assert_stats vblk0 interrupts=50 idle_interrupts=0 errors=0
	assert_eq /proc/interrupts $(($(interrupts "$VIRTIO-") - before)) 50
	assert_eq doorbells "$(sum "$(queue_values vblk0 doorbells) \
$(queue_values vblk0 doorbells_suppressed)")" 50
	assert_eq "doorbells that rang" "$(sum "$(queue_values vblk0 doorbells)")" \
		"$(grep -c 'doorbell: (.*\[iotally_vblk\] <- ' $TRACING/trace)"
}

ring_holds_requests() {
	[[ $(queue_values vblk0 in_ring) != "0 0" ]]
}

the_gauge_follows_the_ring() {
	setup device="$VIRTIO"
	start_fio vblka --iodepth=32 --iodepth_batch=32 --rw=randread
	wait_for ring_holds_requests
	stop_fio
	assert_settled vblka
	assert_eq "requests in the rings" "$(queue_values vblk0 in_ring)" "0 0"
}

a_bad_sector_is_an_error() {
	setup device="$VIRTIO"
	assert_fails "Input/output error" \
		dd if=/dev/vblka of=/dev/null iflag=direct bs=512 skip=1000000 count=1
	assert_stats vblk0 errors=1
	assert_stats vblka read_errors=1 errors_ioerr=1
}

unbinding_unregisters() {
	setup device="$VIRTIO"
	assert_stats vblk0 errors=0
	put /sys/bus/virtio/drivers/iotally_vblk/unbind "$VIRTIO"
	[[ ! -e $DEBUGFS/devices/vblk0 ]] || fail "vblk0 is still registered"
}

works_without_its_statistics() {
	load
	load_test_driver
	driver register good 0 vblk0
	put $STOCK/unbind "$VIRTIO"
	defer put $STOCK/bind "$VIRTIO"
	insmod "$MODULES/iotally_vblk.ko" device="$VIRTIO"
	defer unload iotally_vblk
	reads vblka 10
	assert_stats vblk0 events=0 interrupts=absent
}

run_cases never_binds_by_itself reads_what_the_stock_driver_wrote counters_agree_with_the_kernel \
	one_interrupt_and_doorbell_a_read a_bad_sector_is_an_error unbinding_unregisters \
	works_without_its_statistics the_gauge_follows_the_ring
