#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An ordinary completion takes the usual path of driver/block/usual.h, unless the
# trace event is on. Give the same I/O to both paths, and compare all that they count.
# vm: icount
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

# Of three tags, so that requests wait for about as long as they are served.
queued() {
	run_fio disk --rw=randrw --bssplit=512/20:4k/50:64k/30 --iodepth=9 --iodepth_batch=9 \
		--iodepth_low=1 --iodepth_batch_complete_min=9 --number_ios=45
}

merged() {
	run_fio disk --rw=read --iodepth=16 --iodepth_batch=16 --size=64k
	run_fio disk --rw=write --iodepth=8 --iodepth_batch=8 --size=32k
}

# mq-deadline gives writes only a few tags, and refuses one of io_uring's that finds none.
polled() {
	run_fio disk --ioengine=io_uring --hipri --rw=randread --number_ios=20
	run_fio disk --ioengine=io_uring --hipri --rw=randwrite --number_ios=20 --iodepth=1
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

	# The usual path needs a quick I/O, and its fastest form a cgroup that is busy or off.
	load cgroups=0 slow_ms=10000
	null_disk disk hw_queue_depth=3 completion_nsec=$((100 * MS)) "${@:3}"
	put /sys/block/disk/queue/scheduler mq-deadline
	put /sys/block/disk/queue/nr_requests 32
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

# One slow disk cannot earn a cgroup its per-CPU storage, so these disks are fast.
setup_disk() {
	null_disk disk irqmode=1
	blkpg add /dev/disk 1 2048 65536
	TARGET=disk DEVICES=(disk)
}

setup_partition() {
	setup_disk
	TARGET=disk1
}

setup_volume() {
	setup_disk
	dm_disk top "0 65536 linear /dev/disk 0"
	TARGET=$DM DEVICES+=("$DM")
}

setup_multipath() {
	shared_namespace
	put "/sys/block/$HEAD/device/iopolicy" numa
	TARGET=$HEAD DEVICES=("$HEAD" "${PATHS[@]}")
}

both_operations() {
	reads "$TARGET" 30
	writes "$TARGET" 10 8k
}

# All that the devices and their children have counted, and of times only how many.
counts() {
	local device

	for device in "${DEVICES[@]}"; do
		echo "$device"
		grep -vE '_ns |^interrupts ' "$DEBUGFS/devices/$device/stats"
		sed 's/ [a-z_]*_ns=[0-9]*//g' "$DEBUGFS/devices/$device"/{queues,partitions,cgroups}
		awk '{ count[$1] += $3 } END { for (name in count) print name, count[name] }' \
			"$DEBUGFS/devices/$device/histograms" | sort
	done
}

# general_calls COMMAND...: print how often it made the module take the general path.
general_calls() {
	put $TRACING/trace ''
	put $TRACING/events/test/general/enable 1
	"$@"
	put $TRACING/events/test/general/enable 0
	grep -c ' general: ' $TRACING/trace || true
}

takes_usual_path() {
	(($(general_calls in_cgroup "$1" reads "$TARGET" 5) == 0))
}

# begin_children SETUP
begin_children() {
	load slow_ms=1000000
	put $TRACING/kprobe_events "p:test/general iotally:iotally_account"
	defer put $TRACING/kprobe_events ''
	mount_cgroups
	make_cgroup app
	"setup_$1"
	TOP_DISK=${TARGET/#disk*/disk}
}

# compare_children CGROUP
compare_children() {
	put "$DEBUGFS/control" reset
	assert_eq "general calls" "$(general_calls in_cgroup "$1" both_operations)" 0
	counts >"$TMP/usual"
	assert_child "$TOP_DISK" cgroup "/${1#.}" read_ios=30 write_bytes=81920

	put "$DEBUGFS/control" reset
	trace_event iotally/iotally_complete
	assert_between "general calls while tracing" \
		"$(general_calls in_cgroup "$1" both_operations)" 40 80
	counts | diff "$TMP/usual" -
	assert_cgroups_add_up "$TOP_DISK"
}

# The cgroup has per-CPU storage once nothing is left that counts it in a shared set.
is_busy() {
	# This spins. While the guest is idle its clock leaps, and no disk looks busy.
	in_cgroup "$1" ioloop async "/dev/$TARGET" 1100 >/dev/null
	takes_usual_path "$1"
}

# children_alike SETUP CGROUP
children_alike() {
	begin_children "$1"
	echo "p:test/general iotally:__iotally_child_begin_shared" >>$TRACING/kprobe_events
	wait_for is_busy "$2"
	put $TRACING/kprobe_events "p:test/general iotally:iotally_account"
	compare_children "$2"
}

# quiet_children_alike SETUP
quiet_children_alike() {
	begin_children "$1"
	wait_for takes_usual_path app
	compare_children app
}

run_cases "children_alike "{"disk .","partition app","volume app","multipath app"} \
	"quiet_children_alike "{partition,volume} \
	"count_alike queued read_wait_ns irqmode=2" "count_alike merged merges irqmode=2" \
	"count_alike without_iostats wait_untimed irqmode=2" \
	"count_alike plain completed_task irqmode=0" \
	"count_alike polled completed_polled poll_queues=1"
