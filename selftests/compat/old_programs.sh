#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The first promise: the command and the library of each release work with today's
# module, and its programs and drivers still build and run.
# once: versions differ in the same way on every kernel
# kernels: 6.1 6.12
# prepare: vm/released
# shellcheck disable=SC2016 # jq expands them
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

WORK=(dd if=/dev/disk of=/dev/null iflag=direct bs=4k count=30 status=none)

# of VERSION CASE...: run it with that release.
of() {
	OLD=$MODULES/released/$1
	"${@:2}"
}

# It has nothing to warn of either.
old() {
	"$OLD/iotally" "$@" 2>"$TMP/said" || fail "iotally $*: $(<"$TMP/said")"
	assert_eq "messages of iotally $*" "$(<"$TMP/said")" ""
}

# The module comes last, and so counts no partition scan.
begin() {
	cd "$TMP" || exit
	null_disk disk
	dm_disk volume "0 65536 linear /dev/disk 0"
	load
}

command_reads() {
	begin
	reads "$DM" 30
	assert_eq devices "$(old list --json | jq -r '.devices[].name' | sort)" "$(ls /sys/block)"
	assert_match list "$(old list disk)" "disk .*$DM .*volume"
	assert_eq dump "$(old dump --json --queues disk | jq -c '.devices[] | [.counters.read_ios,
		.counters.read_bytes, .histograms.read_service_ns.count, ([.queues[].counters.ios] | add)]')" \
		"[30,122880,30,30]"
	assert_match table "$(old dump disk)" "read +30 +120KiB"
	assert_match hist "$(old hist --size disk)" "4KiB +30 "
	assert_eq stat "$(old stat --json disk 0.1 1 | jq -c '.devices[] | [.name, .columns["r/s"]]')" \
		'["disk",0]'
	old metrics --queues >series
	grep -qx 'iotally_ios_total{device="disk",operation="read"} 30' series
	grep -qx "iotally_service_seconds_count{device=\"$DM\",operation=\"read\"} 30" series
	"$CACHE/monitoring/usr/bin/promtool" check metrics <series
}

command_measures() {
	local reads='.devices[] | select(.name == "disk").counters.read_ios'

	begin
	old run --json -o run -- "${WORK[@]}"
	assert_eq run "$(jq "$reads" run)" 30
	old record -o recording -- "${WORK[@]}"
	assert_eq report "$(old report --json recording | jq "$reads")" 30
	assert_eq "today's report" "$(iotally report --json recording | jq "$reads")" 30
	iotally record -o newer -- "${WORK[@]}"
	assert_eq "report of today's recording" "$(old report --json newer | jq "$reads")" 30
}

command_controls() {
	begin
	reads disk 3
	old disable disk
	reads disk 10
	assert_stats disk disabled=1 read_ios=3
	old enable disk
	old reset disk
	reads disk 5
	assert_stats disk disabled=0 read_ios=5
}

command_traces() {
	begin
	background "$OLD/iotally" trace --json --op write disk >lines 2>said
	wait_for grep -q "tracing until" said
	reads disk 2
	writes disk 2 8k
	wait_for grep -q '"sector":16' lines
	assert_eq trace "$(jq -j '"\(.device) \(.op) \(.sector) \(.bytes) \(.service_ns > 0),"' lines)" \
		"disk write 0 8192 true,disk write 16 8192 true,"
	assert_match profile "$("$OLD/iotally" profile -- "${WORK[@]}" 2>&1)" \
		"30 bios and 120KiB sampled, 0 lost"
}

# What version 1.1 added: cgroups, partitions, the history, the slow log and the capture.
command_follows_cgroups() {
	local both='.devices[] | select(.name == "disk") |
		[.histograms.read_latency_ns.count, (.partitions[], .cgroups[] | .counters.read_ios)]'

	begin
	mount_cgroups
	make_cgroup app
	blkpg add /dev/disk 1 65536 8192
	put /sys/module/iotally/parameters/slow_ms 0
	background "$OLD/iotally" trace -o capture disk 2>tracer
	wait_for grep -q "tracing until" tracer
	in_cgroup app old record --cgroups -p --keep 1d -o history 1h -- "${WORK[@]/%disk/disk1}"
	kill -INT "$PID"
	wait "$PID"
	assert_eq dump "$(old dump --json -p --cgroup app disk | jq -c "$both")" "[30,30,30]"
	assert_eq history "$(old report --json -p --cgroup app history | jq -c "$both")" "[30,30,30]"
	assert_match top "$(old top --total -f history)" $'\n/app +[0-9.]*[1-9]'
	assert_eq "the slow log" "$(old slow disk | grep -c ' read .* /app$')" 30
	assert_eq capture "$(old trace -f capture | grep -c ' read .* /app$')" 30
	old metrics --cgroups >series
	grep -qx 'iotally_cgroup_ios_total{device="disk",operation="read",cgroup="/app"} 30' series
}

# programs DIRECTORY LIBRARY: those programs, with the shared library in the directory LIBRARY.
programs() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid

	begin
	defer put $paranoid "$(<$paranoid)"
	export LD_LIBRARY_PATH=$2
	assert_match library "$(ldd "$1/reads")" "=> $2/libiotally.so.1 "
	reads disk 7
	assert_eq reads "$("$1/reads" disk)" 7
	assert_match "the docs' program" "$("$1/documented" "${WORK[*]}")" "disk: 30 reads, p99 [1-9]"
	"$1/task_library" /dev/nvme0n1 life_cycle scopes other_process devices mistakes
}

old_library() {
	programs "$OLD" "$OLD"
}

rebuilt_programs() {
	programs "$OLD/rebuilt" "$TOOLS"
}

symbols() {
	nm --dynamic --defined-only --just-symbols "$1/libiotally.so.1" | sort
}

todays_library() {
	programs "$OLD" "$TOOLS"
	symbols "$OLD" >old
	grep -q '^iotally_snapshot_take@' old
	assert_eq "lost symbols" "$(symbols "$TOOLS" | comm -23 old -)" ""
}

# assert_built DIRECTORY/MODULE
assert_built() {
	[[ -e $1 ]] || fail "it did not build: $(<"${1%/*}/log")"
}

widget_counts() {
	defer unload widget
	assert_stats widget0 interrupts=1 reply_ns=25000
	assert_eq doorbells "$(queue_values widget0 doorbells)" "0 1"
	assert_eq batches "$(histogram_count widget0 queue1.batch)" 1
}

documented_driver() {
	assert_built "$OLD/widget/widget.ko"
	load
	insmod "$OLD/widget/widget.ko"
	widget_counts
}

# A driver that was not rebuilt must never run with a layout that has changed.
old_binary_is_refused_or_right() {
	assert_built "$OLD/old_widget/widget.ko"
	load
	if insmod "$OLD/old_widget/widget.ko" 2>/dev/null; then
		widget_counts
	else
		assert_match "the kernel's log" "$(dmesg)" "widget: Unknown symbol [a-z_]*iotally_"
	fi
}

sample_driver() {
	local module=$OLD/sample/iotally_vblk.ko stock=/sys/bus/virtio/drivers/virtio_blk virtio before

	assert_built "$module"
	virtio=$(basename /sys/bus/pci/devices/0000:00:0a.0/virtio*)
	load
	put $stock/unbind "$virtio"
	defer put $stock/bind "$virtio"
	insmod "$module" device="$virtio"
	defer unload iotally_vblk
	put "$DEBUGFS/control" reset
	before=$(interrupts "$virtio-")
	taskset -c 0 dd if=/dev/vblka of=/dev/null iflag=direct count=20 status=none
	taskset -c 1 dd if=/dev/vblka of=/dev/null iflag=direct count=30 status=none
	assert_fails "Input/output error" \
		taskset -c 1 dd if=/dev/vblka of=/dev/null iflag=direct skip=1000000 count=1
	assert_eq /proc/interrupts $(($(interrupts "$virtio-") - before)) 51
	assert_stats vblk0 interrupts=51 idle_interrupts=0 errors=1
	assert_eq completions "$(queue_values vblk0 completions_per_interrupt)" "20 31"
	assert_eq batches "$(histogram_count vblk0 queue1.completions_per_interrupt)" 31
	assert_eq "the old command" "$(old dump --json vblk0 | jq .devices[].counters.interrupts)" 51

	put "$DEBUGFS/devices/vblk0/control" disable
	reads vblka 5
	assert_stats vblk0 disabled=1 interrupts=51
}

run_cases "of "{1.0,1.1}" "{command_{reads,measures,controls,traces},{old,todays}_library,rebuilt_programs} \
	"of 1.1 command_follows_cgroups" \
	"of "{1.0,1.1}" "{{documented,sample}_driver,old_binary_is_refused_or_right}
