#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The bytes that a snapshot takes in a history. An emulator's uneven timing fills more
# buckets than a disk would, so this machine is the harder case.
# vm: default
set -eu -o pipefail
# shellcheck source=selftests/lib/history.sh
. "$(dirname "$0")/../lib/history.sh"

echo "Bytes for each snapshot of 4 busy and 120 idle disks, on Linux $RELEASE"
many_disks completion_nsec=1000000
busy_disks
show_size "one busy cgroup" 1
