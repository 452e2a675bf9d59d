# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running iotally trace in the background. Source it after lib.sh.

declare -A TRACER

# trace NAME ARGUMENT...: run iotally trace, into the file NAME, until finish.
trace() {
	# An earlier run's message must not pass for this one's.
	: >"$1.err"
	iotally trace "${@:2}" >"$1" 2>"$1.err" &
	TRACER[$1]=$!
	defer stop $!
	defer resume $!
	wait_for started "$1"
}

started() {
	local line

	read -r line <"$1.err" || return
	assert_match "first message" "$line" "tracing until"
}

resume() {
	kill -CONT "$1" 2>/dev/null || true
}

suspend_tracer() {
	kill -STOP "${TRACER[$1]}"
	wait_for grep -q '^State:.T' "/proc/${TRACER[$1]}/status"
}

finish() {
	local name

	for name; do
		kill -INT "${TRACER[$name]}"
		resume "${TRACER[$name]}"
		wait "${TRACER[$name]}"
	done
}

# has_lines FILE COUNT
has_lines() {
	local lines

	mapfile lines <"$1"
	((${#lines[@]} >= $2))
}
