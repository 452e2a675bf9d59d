#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module is loaded, unloaded and switched under I/O.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

reload() {
	wait_for try_unload
	insmod "$MODULES/iotally.ko"
}

# Then a quiet moment, from which diskstats can be compared again.
and_mark() {
	"${@:2}"
	stop_fio
	mark "$1"
	start_fio "$1" --rate_iops=$IOPS
}

toggle() {
	put /proc/iotally/control disable
	put /proc/iotally/control enable
}

# under_io COUNT COMMAND: with a bio-based device busy too.
under_io() {
	local through_dm

	load
	dm_disk top "0 65536 linear /dev/nvme0n1 0"
	WATCH=nvme0n1 start_fio "$DM" --rate_iops=$IOPS
	through_dm=$FIO
	stress vda and_mark vda repeat "$@"
	stop $through_dm
	assert_settled "$DM"
	assert_settled nvme0n1
}

run_cases "under_io 200 reload" "under_io 100 toggle"
