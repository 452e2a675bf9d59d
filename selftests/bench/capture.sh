#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Instructions and bytes that storing every I/O adds to each: iotally's capture, and blktrace.
# vm: icount
set -eu -o pipefail
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

READS=100000
OUT=/run/stored

# The nanoseconds that the reads take, with whatever ran meanwhile. ioloop times them itself,
# because the clock leaps while a program waits for its files.
time_reads() {
	echo $(($(ioloop mean /dev/nullb0 $READS) * READS))
}

# The nanoseconds that all threads of the process PID have run.
run_time() {
	cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

capture_runs() { grep -q "tracing until" /run/messages; }
blktrace_runs() { [[ -e $OUT/nullb0.blktrace.0 ]]; }

# row TITLE BASE READY COMMAND...: the command's work after the last read counts too.
row() {
	local before took during after

	mkdir $OUT
	"${@:4}" &>/run/messages &
	PID=$!
	wait_for "$3"
	sleep 1
	before=$(run_time $PID)
	took=$(time_reads)
	during=$(($(run_time $PID) - before))
	sleep 0.6
	after=$(($(run_time $PID) - before - during))
	kill -INT $PID
	wait $PID
	printf '%-36s %+8d %+8d %+8d %8.1f   %s\n' "$1" $(((took - during - $2) / READS)) \
		$(((during + after) / READS)) $(((took + after - $2) / READS)) \
		"$(cat $OUT/* | wc -c | awk -v n=$READS '{ print $1 / n }')" \
		"$(grep -oE '[0-9]+ lost|dropped [0-9]+' /run/messages)"
	rm -r $OUT
}

modprobe null_blk irqmode=1
ioloop sync /dev/nullb0 1 >/dev/null
bare=$(time_reads)

echo "Instructions and bytes per 4 KiB direct read of null_blk on Linux $RELEASE, over $READS reads"
printf '%-36s %8s %8s %8s %8s\n' '' task tracer sum bytes
printf '%-36s %8d\n' "the read itself" $((bare / READS))
row blktrace "$bare" blktrace_runs blktrace -d /dev/nullb0 -D $OUT

insmod "$MODULES/iotally.ko"
ioloop sync /dev/nullb0 2000 >/dev/null
counted=$(time_reads)
printf '%-36s %+8d\n' "the module's counting" $(((counted - bare) / READS))
row "iotally trace -o, on top of that" "$counted" capture_runs iotally trace -o $OUT/file nullb0
