#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A host whose io controller is in a version 1 hierarchy.
# vm: alone
# kernels: 6.1 6.12
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

counts_by_the_blkio_hierarchy() {
	mount -t cgroup -o blkio none $CGROUPS
	load
	null_disk nullb0
	make_cgroup a
	in_cgroup a reads nullb0 5
	assert_child nullb0 cgroup /a read_ios=5
	assert_match "the message" "$(iotally dump --cgroups nullb0 2>&1 >/dev/null)" "v1.*writeback"
}

run_cases counts_by_the_blkio_hierarchy
