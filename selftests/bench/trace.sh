#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions that each tracer adds to an I/O: in the task that does the I/O,
# and in the tracer's own process. iotally's figures include the module's counting.
# vm: icount
# fetch: biosnoop
set -eu -o pipefail
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# ioloop does five rounds.
ROUND=10000
READS=$((5 * ROUND))
LIBS=$CACHE/biosnoop/root/usr/lib/x86_64-linux-gnu
BIOSNOOP=("$LIBS/ld-linux-x86-64.so.2" --library-path "$LIBS"
	"$CACHE/biosnoop/root/usr/sbin/biosnoop-libbpf")

# The nanoseconds that the process PID has run.
run_time() {
	local ns

	read -r ns _ <"/proc/$1/schedstat"
	echo "$ns"
}

# The same for COMMAND and its children, from start to end.
time_of() {
	local TIMEFORMAT='%3U %3S'

	{ time "$@" &>/run/output; } 2>&1 | awk '{ printf "%.0f\n", ($1 + $2) * 1e9 }'
}

# biosnoop says nothing until it has filled its output buffer.
is_tracing() {
	reads slow 100
	grep -q slow /run/lines
}

# row TITLE TRACER...
row() {
	local before task tracer

	"${@:2}" &>/run/lines &
	PID=$!
	wait_for is_tracing
	sleep 1
	before=$(run_time $PID)
	task=$((($(time_of ioloop sync /dev/nullb0 $ROUND) - base) / READS))
	sleep 1
	tracer=$((($(run_time $PID) - before) / READS))
	kill -INT $PID
	wait $PID
	printf '%-34s %+8d %+8d %+8d %8d\n' "$1" $task $tracer $((task + tracer)) \
		"$(grep -c nullb0 /run/lines)"
	rm /run/lines
}

# The difference between two runs leaves out the work of starting, and of reading symbols.
profile_row() {
	local short long

	short=$(time_of iotally profile -- ioloop sync /dev/nullb0 1)
	long=$(time_of iotally profile -- ioloop sync /dev/nullb0 $((ROUND / 10)))
	printf '%-52s %+8d   %s\n' "iotally profile" $(((10 * (long - short) - base) / READS)) \
		"$(grep -o '[0-9]* lost' /run/output)"
}

modprobe null_blk irqmode=1
null_disk slow irqmode=2 completion_nsec=20000000
ioloop sync /dev/nullb0 1 >/dev/null
base=$(time_of ioloop sync /dev/nullb0 $ROUND)

echo "Instructions per 4 KiB direct read of null_blk on Linux $RELEASE, over $READS reads"
printf '%-34s %8s %8s %8s %8s\n' '' task tracer sum printed
printf '%-34s %8d\n' "the read itself" $((base / READS))

insmod "$MODULES/iotally.ko"
row "iotally trace" iotally trace
row "iotally trace --json" iotally trace --json
row "iotally trace --slower-than 10ms" iotally trace --slower-than 10ms
profile_row
rmmod iotally
row "biosnoop" "${BIOSNOOP[@]}"
row "biosnoop -m 10" "${BIOSNOOP[@]}" -m 10
