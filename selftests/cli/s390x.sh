#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command on a big-endian machine reads the files of amd64, and has no profile.
# kernels: 6.1-s390x
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# The unit test NAME passes, with at least one case.
unit_test() {
	local output

	output=$(BUILD=$TOOLS "$TOP/debugfs-tools/tests/test_$1.sh")
	[[ $output == *$'\nok 1 '* && $output != *"not ok"* ]] || fail "$output"
}

# test_capture.sh says how it was made. That test needs Python, which this guest lacks.
reads_a_capture_of_amd64() {
	assert_eq "the I/Os" "$(iotally trace -f "$TOP/debugfs-tools/tests/fixtures/version1.capture" --json \
		2>/dev/null | jq -r 'select(.device == "dm-0" and .bytes > 0 or .latency_ns > 5e9 or .error) |
		"\(.device) \(.op) \(.sector) \(.bytes) \(.error) \(.cgroup)"')" \
		"dm-0 write 48 8192 null /db.slice/my db
slow read 0 4096 null /
vdb read 1000000 512 EIO /"
}

profile_says_why_not() {
	assert_fails "^iotally: profile can unwind call chains only on x86-64 and arm64" \
		iotally profile -- touch "$TMP/ran"
	[[ ! -e $TMP/ran ]] || fail "the command ran"
}

run_cases "unit_test "{formats,s390x} reads_a_capture_of_amd64 profile_says_why_not
