#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The first promise: the command, library and sample driver of the first release
# work with today's module.
# kernels: 6.1 6.12
# prepare: vm/released
# shellcheck disable=SC2016 # jq expands them
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"

OLD=$MODULES/released
WORK=(dd if=/dev/disk of=/dev/null iflag=direct bs=4k count=30 status=none)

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

# The old programs, with the shared library in DIRECTORY.
programs() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid

	begin
	defer put $paranoid "$(<$paranoid)"
	export LD_LIBRARY_PATH=$1
	assert_match library "$(ldd "$OLD/reads")" "=> $1/libiotally.so.1 "
	reads disk 7
	assert_eq reads "$("$OLD/reads" disk)" 7
	"$OLD/task_library" /dev/nvme0n1 life_cycle scopes other_process devices mistakes
}

old_library() {
	programs "$OLD"
}

symbols() {
	nm --dynamic --defined-only --just-symbols "$1/libiotally.so.1" | sort
}

todays_library() {
	programs "$TOOLS"
	symbols "$OLD" >old
	grep -q '^iotally_snapshot_take@' old
	assert_eq "lost symbols" "$(symbols "$TOOLS" | comm -23 old -)" ""
}

# The first I/O is counted in shared storage, and the later ones for each CPU.
sample_driver() {
	local module=$OLD/$1/iotally_vblk.ko stock=/sys/bus/virtio/drivers/virtio_blk virtio before

	[[ -e $module ]] || fail "it did not build: $(<"$OLD/$1/log")"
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

run_cases command_{reads,measures,controls,traces} {old,todays}_library \
	"sample_driver "{todays,its_own}_header
