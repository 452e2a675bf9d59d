#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "iotally metrics" and "iotally serve" on the real module.
# once: the exporter reads files that are alike on every kernel
# shellcheck source=selftests/lib/export.sh
. "$(dirname "$0")/../lib/export.sh"

AGENTS=4242

# as_user GID COMMAND...: without privileges or debugfs. It replaces the shell.
as_user() {
	# shellcheck disable=SC2016 # the inner shell expands them
	exec unshare --mount sh -ec 'umount -l /sys/kernel/debug
		exec setpriv --reuid=65534 --regid="$0" --clear-groups "$@"' "$@"
}

# The disks come first, so that the scan for partitions is not counted.
values_are_those_of_the_io() {
	null_disk busy
	null_disk idle
	load
	reads busy 30 8k
	writes busy 7
	read_metrics iotally metrics --queues
	assert_reads busy 30
	assert_metric "iotally_ios_total{device=busy,operation=write}" 7
	assert_metric "iotally_bytes_total{device=busy,operation=read}" $((30 * 8192))
	assert_metric "iotally_size_bytes_sum{device=busy,operation=write}" $((7 * 4096))
	assert_metric "iotally_service_seconds_count{device=busy,operation=read}" 30
	assert_metric "iotally_service_seconds_count{device=busy,operation=discard}" absent
	assert_metric "iotally_queue_ios_total{device=busy,queue=0}" 37
	assert_eq "series of an idle disk" "$(printf '%s\n' "${!M[@]}" | grep device=idle)" \
		"iotally_device_info{device=idle,layer=disk,source=block}"
}

# The names and serial numbers are those that vm/run gives QEMU.
info_names_each_disk() {
	load
	dm_disk vg-root "0 1024 linear /dev/vda 0"
	start_server $EXPORTER iotally serve
	await_info "device=nvme0n1,layer=disk,model=QEMU NVMe Ctrl,serial=nvme-serial" \
		"wwid=$(</sys/block/nvme0n1/wwid)"
	await_info "device=vda,layer=disk,serial=virtio-serial"
	await_info "device=$DM,dm_name=vg-root,layer=dm"
}

# Each field that the snapshot declares, and does not call absent, is one series.
every_field_is_exported() {
	local virtio device fields

	load
	virtio=$(readlink /sys/block/vdb/device)
	virtio=${virtio##*/}
	put /sys/bus/virtio/drivers/virtio_blk/unbind "$virtio"
	defer put /sys/bus/virtio/drivers/virtio_blk/bind "$virtio"
	insmod "$MODULES/iotally_vblk.ko" "device=$virtio"
	defer unload iotally_vblk

	read_metrics iotally metrics --all --queues
	assert_metric "iotally_driver_vblk_errors_total{device=vblk0}" 0
	for device in nvme0n1 vblk0; do
		fields=$(awk -v wanted="name=$device" '
			function value(key,  i) {
				for (i = 2; index($i, key "=") != 1; i++);
				return substr($i, length(key) + 2)
			}
			$1 == "source" { source = value("id") }
			$1 == "field" { count[source, value("scope")]++ }
			$1 == "device" && (here = $3 == wanted) {
				n = count[value("source"), "device"]
				n += count[value("source"), "queue"] * value("queues")
			}
			$1 == "absent" && here { n -= NF - 1 }
			END { print n }' /proc/iotally/snapshot)
		assert_eq "series of $device" "$(printf '%s\n' "${!M[@]}" |
			grep -vE '_count\{|^iotally_(device_info|enabled)\{' |
			grep -c "device=${device}[,}]")" "$fields"
	done
}

a_reset_bends_no_value() {
	local before

	null_disk disk
	load
	start_server $EXPORTER iotally serve --queues disk
	reads disk 50
	wait_for holds disk 'S[in_flight] == 0'
	before=$(fetch $EXPORTER/metrics)
	iotally reset
	assert_stats disk read_ios=0
	assert_eq "metrics after a reset" "$(fetch $EXPORTER/metrics)" "$before"
	reads disk 5
	scrape
	assert_reads disk 55
}

a_stuck_io_is_seen() {
	load
	dm_disk stuck "0 1024 linear /dev/vda 0"
	dmsetup suspend stuck
	background reads "$DM" 1
	defer dmsetup resume stuck
	wait_for holds "$DM" 'S[in_flight] == 1 && S[oldest_in_flight_ns] > 100000000'
	read_metrics iotally metrics stuck
	assert_metric "iotally_in_flight{device=$DM}" 1
	assert_match age "${M["iotally_oldest_in_flight_seconds{device=$DM}"]}" '^(0\.)?[1-9]'
}

# The copy is for a checkout that other users cannot enter.
only_the_group_may_read() {
	load gid=$AGENTS
	cp "$TOOLS/iotally" "$TMP"
	reads nvme0n1 9
	start_server $EXPORTER as_user $AGENTS "$TMP/iotally" serve
	assert_match user "$(<"/proc/$PID/status")" $'Uid:\t65534\t.*CapEff:\t0+\n'
	scrape
	assert_reads nvme0n1 9
	assert_fails 'no permission.*gid=' as_user $((AGENTS + 1)) "$TMP/iotally" metrics
	assert_fails 'no permission' as_user $AGENTS "$TMP/iotally" reset
}

the_server_outlives_the_module() {
	local count

	start_server $EXPORTER iotally serve
	for count in 4 2; do
		scrape
		assert_metric iotally_up 0
		assert_reads nvme0n1 absent
		load
		reads nvme0n1 $count
		scrape
		assert_metric iotally_up 1
		assert_reads nvme0n1 $count
		unload iotally
	done
	assert_eq sockets "$(ss -Hltn | awk '{ print $4 }')" $EXPORTER
	kill -TERM "$PID"
	wait "$PID"
}

run_cases values_are_those_of_the_io info_names_each_disk every_field_is_exported \
	a_reset_bends_no_value a_stuck_io_is_seen only_the_group_may_read \
	the_server_outlives_the_module
