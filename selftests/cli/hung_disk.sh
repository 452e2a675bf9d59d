#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reading a virtio disk's serial number sends it a command, which hangs if the disk does.
# The command waits only 1.5 s for a healthy disk too, which is short for a slower guest.
# kernels: 6.1 6.12
# shellcheck source=selftests/lib/hangs.sh
. "$(dirname "$0")/../lib/hangs.sh"

is_asleep() {
	[[ $(<"/proc/$1/stat") == *") D "* && $(<"/proc/$1/comm") == cat ]]
}

# The pipe ends only once no process of the command's holds it.
list_through_a_pipe() {
	iotally list --json 2>&1 | cat >"$TMP/list"
	touch "$TMP/done"
}

# HOW is quiesce, which shows in no gauge of an idle disk, or freeze.
list_does_not_block() {
	local asker

	load
	hold_queue "$1" vda
	cat /sys/block/vda/serial >"$TMP/serial" &
	asker=$!
	wait_for is_asleep $asker
	list_through_a_pipe &
	wait_for test -e "$TMP/done"
	wait $!
	is_asleep $asker || fail "the disk answered"
	assert_match message "$(grep -v '^{' "$TMP/list")" "^iotally: vda seems hung"
	assert_eq serials "$(grep '^{' "$TMP/list" | jq -c '[.devices[] | {(.name): .serial}] | add |
		[.nvme0n1, .vda, .vdb]')" '["nvme-serial",null,"sample"]'

	release_queue
	wait $asker
	assert_eq "the serial number" "$(<"$TMP/serial")" virtio-serial
}

run_cases "list_does_not_block "{quiesce,freeze}
