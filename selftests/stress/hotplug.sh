#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Disks and CPUs come and go.
# vm: alone
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

# Each new disk is counted from its partition scan on, and goes with I/O behind it.
replug() {
	local power=/sys/kernel/config/nullb/nullb1/power

	put $power 0
	put $power 1
	read -rd '' </dev/nullb1 || true
	((turn % 50)) || assert_diskstats nullb1
}

disks_1000_times() {
	load
	null_disk nullb1 size=1
	stress nvme0n1 repeat 1000 replug
	assert_eq devices "$(ls "$DEBUGFS/devices")" "$(ls /sys/block)"
	assert_between "the last id" "$(device_key nullb1 id)" 1001 1010
}

restack() {
	dmsetup create top --table "0 65536 linear /dev/vda 0"
	reads dm-0 2
	dmsetup remove --retry top
}

layers_50_times() {
	load
	stress nvme0n1 repeat 50 restack
	assert_settled vda
}

cycle_cpu() {
	put /sys/devices/system/cpu/cpu1/online 0
	progress "$1"
	put /sys/devices/system/cpu/cpu1/online 1
	progress "$1"
}

cpus() {
	load
	stress "$1" repeat 10 cycle_cpu "$1"
}

reset_controller() {
	put /sys/class/nvme/nvme0/reset_controller 1
	progress nvme0n1
}

nvme_reset() {
	load
	stress nvme0n1 repeat 10 reset_controller
}

# Cutting the slot's power behind the kernel's back makes QEMU pull the device.
# The slot raises no event for that, so tell the kernel afterwards.
pull_nvme() {
	local witness=$FIO pci

	pci=$(</sys/class/nvme/nvme0/address)
	start_fio nvme0n1 2>/dev/null
	setpci -s 00:08.0 CAP_EXP+18.w=0700:0700
	assert_eq "the vendor's id" "$(setpci -s "$pci" VENDOR_ID)" ffff
	put "/sys/bus/pci/devices/$pci/remove" 1
	stop_fio
	FIO=$witness
	[[ ! -e $DEBUGFS/devices/nvme0n1 ]] || fail "nvme0n1 is still there"
}

nvme_surprise_removal() {
	load
	put /sys/block/nvme0n1/queue/io_timeout 2000
	stress vda pull_nvme
}

run_cases disks_1000_times layers_50_times "cpus "{nvme0n1,vda} nvme_reset nvme_surprise_removal
