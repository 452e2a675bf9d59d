#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An ordinary completion takes the usual path of driver/block/request.c, unless the
# trace event is on. Give the same I/O to both paths, and compare all that they count.
# vm: icount
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

# Of three tags, so that requests wait for about as long as they are served.
queued() {
	run_fio disk --rw=randrw --bssplit=512/20:4k/50:64k/30 --iodepth=9 --iodepth_batch=9 \
		--iodepth_low=1 --iodepth_batch_complete_min=9 --number_ios=45
}

merged() {
	run_fio disk --rw=read --iodepth=16 --iodepth_batch=16 --size=64k
	run_fio disk --rw=write --iodepth=8 --iodepth_batch=8 --size=32k
}

polled() {
	run_fio disk --ioengine=io_uring --hipri --rw=randrw --number_ios=40
}

plain() {
	reads disk 10
	writes disk 5 64k
}

without_iostats() {
	put /sys/block/disk/queue/scheduler none
	put /sys/block/disk/queue/iostats 0
	plain
}

# Leave the counts in the file $TMP/NAME, and the sums of times in NAME.times.
keep() {
	local dir=$DEBUGFS/devices/disk

	grep -v '_ns ' "$dir/stats" >"$TMP/$1"
	sed 's/ [a-z_]*_ns=[0-9]*//g' "$dir/queues" >>"$TMP/$1"
	awk '/_ns / { count[$1] += $3; next } { print }
		END { for (name in count) print name, count[name] }' "$dir/histograms" |
		sort >>"$TMP/$1"
	grep '_ns ' "$dir/stats" >"$TMP/$1.times"
	echo "queue_service_ns $(queue_values disk service_ns | sed "s/ /+/g" | bc)" >>"$TMP/$1.times"
}

# count_alike WORKLOAD PROOF SETTING...: PROOF says that the workload did what it is for.
count_alike() {
	local name usual general slack

	load
	null_disk disk hw_queue_depth=3 completion_nsec=$((100 * MS)) "${@:3}"
	put /sys/block/disk/queue/scheduler mq-deadline
	put /sys/block/disk/queue/nr_requests 32
	# The usual path needs the storage that the first I/O earns.
	$1
	put "$DEBUGFS/control" reset
	$1
	holds disk "S[$2] > 0" || fail "no $2"
	keep usual

	put "$DEBUGFS/control" reset
	trace_event iotally/iotally_complete
	$1
	keep general
	read_stats disk
	assert_eq "traced I/Os" "$(grep -c device=disk $TRACING/trace)" \
		$((${S[read_ios]?} + ${S[write_ios]?}))

	diff "$TMP/usual" "$TMP/general"
	# Tracing takes time too: allow each I/O 0.5% of its 100 ms.
	slack=$(((${S[read_ios]?} + ${S[write_ios]?}) * MS / 2))
	while read -r name usual _ general; do
		assert_between "$name" "$general" $((usual ? usual - slack : 0)) \
			$((usual ? usual + slack : 0))
	done < <(paste "$TMP"/{usual,general}.times)
	assert_settled disk
}

run_cases "count_alike queued read_wait_ns irqmode=2" "count_alike merged merges irqmode=2" \
	"count_alike without_iostats wait_untimed irqmode=2" \
	"count_alike plain completed_task irqmode=0" \
	"count_alike polled completed_polled poll_queues=1"
