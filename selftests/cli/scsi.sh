#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "iotally list" says of a SCSI disk. Debian's arm64 kernel has no scsi_debug.
# kernels: 6.1 6.12 6.12-rt backports debug
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# The serial number follows four bytes of header in its VPD page.
list_has_model_and_serial() {
	local serial

	load
	scsi_disk inq_product=Model-7
	serial=$(tail -c +5 /sys/block/sda/device/vpd_pg80)
	assert_match "the row" "$(iotally list sda)" $'\n'"sda .* enabled +Model-7 +$serial$"
}

run_cases list_has_model_and_serial
