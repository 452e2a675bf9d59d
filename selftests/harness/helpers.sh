#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guests' own helpers: a case fails when a command under one of them does.
# once: it does not load the module
# shellcheck disable=SC2016 # the inner case expands them
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# assert_verdict VERDICT CODE: of a case that consists of it. "$CRASH" prints nothing.
assert_verdict() {
	local output

	output=$(CRASH='kill -SEGV $$' bash -c '. "$KSELFTEST/iotally/lib/lib.sh"
		it() { '"$2"'; }
		run_cases it' 2>&1 || true)
	assert_match "$2" "$output" $'\n'"$1 1 it"
}

a_crash_is_no_silence() {
	assert_verdict "not ok" 'assert_eq output "$(sh -c "$CRASH" | cat)" ""'
	assert_verdict "not ok" 'assert_lacks output "$(sh -c "$CRASH")" error'
	assert_verdict "not ok" 'assert_eq output "$(fail why 2>/dev/null)" ""'
	assert_verdict "not ok" 'assert_fails "" sh -c "$CRASH"'
	assert_verdict "not ok" 'assert_fails "" no_such_command'
	assert_verdict "not ok" 'background sh -c "$CRASH"; wait_for test ! -e /proc/$PID'
}

what_is_meant_passes() {
	assert_verdict ok 'assert_fails "^no$" sh -c "echo no; exit 1"; assert_lacks output text error'
	assert_verdict ok 'background sleep 1d'
}

a_warning_of_the_kernel_fails() {
	assert_verdict "not ok" 'put /dev/kmsg "<7>WARNING: from the test of the helpers"'
}

run_cases a_crash_is_no_silence what_is_meant_passes a_warning_of_the_kernel_fails
