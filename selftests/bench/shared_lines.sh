#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Writes to cache lines that other CPUs use, while each CPU keeps one read in flight.
# vm: many
set -eu -o pipefail
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

# The most words that one update of a shared row writes.
WORDS_OF_A_ROW=7

kprobe() {
	echo "p:bench/$*" >>$TRACING/kprobe_events
}

# sample EVENT: leave some of its records in $TMP/trace.
sample() {
	put $TRACING/trace ''
	put "$TRACING/events/bench/$1/enable" 1
	sleep 0.5
	put "$TRACING/events/bench/$1/enable" 0
	grep " $1: " $TRACING/trace >"$TMP/trace" || true
}

# A hardware breakpoint for each disk's token, and one for its riders.
breakpoints() {
	local address

	sample ride
	sed 's/.*busy=//' "$TMP/trace" | sort -u | while read -r address; do
		printf -- '-emem:%#x/8:w\n' "$address" $((address + 8))
	done
}

# A hardware breakpoint for the count of reads in each shared row that the trace shows.
row_breakpoints() {
	local address

	put $TRACING/events/bench/row/enable 0
	sed -n 's/.* row: .*row=//p' $TRACING/trace | tail -n 4 | while read -r address; do
		printf -- '-emem:%#x/8:w\n' $((address + 8))
	done
}

# Of 1,000 bios, how many have their key in a line where another CPU has one too.
# This is iotally_keyset_home(), with eight keys in a line.
bios_in_shared_lines() {
	local count cpu bio slots

	slots=$(</sys/module/iotally/parameters/bio_slots)
	sample bio
	sed 's/.*\[0*\([0-9][0-9]*\)\].*bio=/\1 /' "$TMP/trace" | sort | uniq -c |
		while read -r count cpu bio; do
			echo "$(((bio * 0x61c8864680b583eb >> 32 & 0xffffffff) * slots >> 35)) $cpu $count"
		done | awk '{ all += $3; bios[$1] += $3; if (!seen[$1, $2]++) cpus[$1]++ }
			END { for (line in bios) if (cpus[line] > 1) shared += bios[line]
				print all ? int(1000 * shared / all) : 0 }'
}

start_readers() {
	local cpu

	READERS=()
	for ((cpu = 0; cpu < $2; cpu++)); do
		(
			put "$CGROUPS/$3/cgroup.procs" $BASHPID
			exec taskset -c $cpu dd if="/dev/$1" of=/dev/null iflag=direct bs=4k status=none
		) &
		READERS+=($!)
	done
}

# row TITLE CPUS CGROUP [TABLE [alone]]: the disk is so slow that all CPUs together do 1,000 reads
# a second. With "alone", only the volume is counted, and not the disk under it.
row() {
	local device=nullb0 events rows bios

	put $TRACING/trace ''
	put $TRACING/events/bench/row/enable 1
	null_disk nullb0 irqmode=2 completion_nsec=$(($2 * MS)) submit_queues="$(nproc)" no_sched=1
	if [[ ${4:-} ]]; then
		dm_disk top "$4"
		device=$DM
	fi
	[[ ! ${5:-} ]] || iotally disable nullb0
	start_readers "$device" "$2" "$3"
	# Long enough for the cgroup to earn its copies.
	sleep 8
	mapfile -t rows < <(row_breakpoints)
	mapfile -t events < <(breakpoints)
	bios=$(bios_in_shared_lines)
	# There are four breakpoints, so these take turns.
	perf_stat -a -e block:block_rq_complete "${rows[@]}" -- sleep 2
	rows=("$(awk -F, '$3 ~ /^block/ { ios = $1 } $3 ~ /^mem/ { n += $1 } END { print n / ios }' "$TMP/perf")")
	perf_stat -a -e block:block_rq_complete -e bench:device "${events[@]}" -- sleep 4
	kill "${READERS[@]}"
	wait
	[[ ! ${4:-} ]] || dmsetup remove --retry top
	remove_null_disk nullb0
	awk -F, -v title="$1" -v cpus="$2" -v bios="$bios" -v rows="${rows[0]}" -v words=$WORDS_OF_A_ROW '
		$3 ~ /^block/ { ios = $1 }
		$3 ~ /^mem/ { busy += $1 }
		$3 ~ /^bench/ { sets += $1 * words }
		END {
			sets += rows * ios * words
			table = 4 * bios / 1000
			printf "%-36s %5d %7d %8.3f %8.3f %8.3f %8.3f\n", title, cpus, ios, busy / ios,
				sets / ios, table, (busy + sets) / ios + table
		}' "$TMP/perf"
}

mkdir -p $TMP
mount_cgroups
make_cgroup app
modprobe dm_mod
load
# shellcheck disable=SC2016 # the kernel expands them
{
	kprobe 'ride iotally:iotally_busy_ride busy=$arg1:x64'
	kprobe 'bio dm_mod:dm_submit_bio bio=$arg1:x64'
	kprobe 'row iotally:iotally_child_init row=$arg5:x64'
	kprobe 'device iotally:iotally_count_unbatched'
}

echo "Writes per I/O to lines that other CPUs use, on Linux $RELEASE"
printf '%-36s %5s %7s %8s %8s %8s %8s\n' '' CPUs I/Os busy counters bios all
for cpus in 4 16 64; do
	row "null_blk, root cgroup" $cpus .
done
row "null_blk, one cgroup" 16 app
linear="0 2097152 linear /dev/nullb0 0"
for cpus in 16 64; do
	row "dm-linear alone, one cgroup" $cpus app "$linear" alone
	row "dm-linear and null_blk, one cgroup" $cpus app "$linear"
done
