#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tests' own helpers: a case fails when a command under one of them does.
# shellcheck disable=SC2016 # the inner case expands them
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# verdict CODE: of a case that consists of it. The function "crash" prints nothing.
verdict() {
	bash -c '. "$0/lib.sh"
		crash() { sh -c "ulimit -c 0; kill -SEGV \$\$"; }
		test_it() { '"$1"'; }
		run_tests' "$TESTS" | sed -n 's/ 1 - it$//p'
}

test_a_crash_is_no_silence() {
	local code

	while read -r code; do
		same "$code: $(verdict "$code")" "$code: not ok"
	done <<-'EOT'
	lacks "$(crash)" error
	same "$(crash)" ""
	same "$(crash 2>&1 >/dev/null)" "$(crash 2>&1 >/dev/null)"
	same "$(crash | wc -l)" 0
	same "$(crash; echo done)" done
	same "$(echo "$(crash)")" ""
	has "$(echo half; crash)" half
	(($(crash | wc -L) <= 80))
	local value=$(crash)
	cat <(crash)
	lacks text "("
	lacks text ex
	EOT
}

test_what_is_meant_passes() {
	local code

	while read -r code; do
		same "$code: $(verdict "$code")" "$code: ok"
	done <<-'EOT'
	lacks "$(echo text)" error
	same "$(yes | head -n 1)" y
	same "$(false || echo $?)" 1
	if [[ $(false) ]]; then false; fi
	EOT
}

run_tests
