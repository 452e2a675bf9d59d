#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions added to a bio, and by the bios' probes to a blk-mq disk's read.
set -eu -o pipefail
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

cost() {
	ioloop sync "/dev/$1" 20000
}

modprobe null_blk irqmode=1
dm_disk zero "0 2097152 zero"
bare=$(cost "$DM")
load
counted=$(cost "$DM")
beside=$(cost nullb0)
put /proc/iotally/control "disable device=$DM"
alone=$(cost nullb0)

echo "Instructions per 4 KiB direct read with a bio-based device on Linux $RELEASE"
printf '%-46s %5d\n' "the read itself, on dm-zero" "$bare"
printf '%-46s %+5d\n' "iotally, on dm-zero" $((counted - bare)) \
	"the bios' probes, on null_blk" $((beside - alone))
