#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command's list, dump, reset, enable and disable, its operands and its errors.
# once: the command reads files that are alike on every kernel
# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# refused STATUS REGEX COMMAND...: it prints one line, on stderr.
refused() {
	local wanted=$1 pattern=$2 status=0

	shift 2
	"$@" >"$TMP/out" 2>"$TMP/err" || status=$?
	assert_eq "status and output of '$*'" "$status$(<"$TMP/out")" "$wanted"
	assert_match "message of '$*'" "$(<"$TMP/err")" "^iotally: ${pattern}[^"$'\n'"]*$"
}

# The first words of a table's rows, each once.
devices_in() {
	local name last='' names=()

	while read -r name _ && [[ $name ]]; do
		[[ $name == DEVICE || $name == "$last" ]] || names+=("$name")
		last=$name
	done <<<"$1"
	echo "${names[*]}"
}

errors_name_cause_and_remedy() {
	local loaded="the iotally module is not loaded: run 'modprobe iotally'"

	# The build tree may be in a directory that only its owner can enter.
	cp "$TOOLS/iotally" "$TMP"
	refused 1 "$loaded" iotally dump
	refused 1 "$loaded" "${NOBODY[@]}" "$TMP/iotally" reset
	load gid=1234
	refused 1 "no permission to read .*: run as root, or .* gid=" "${NOBODY[@]}" "$TMP/iotally" dump
	refused 1 "no permission to control iotally: run as root" "${NOBODY[@]}" "$TMP/iotally" reset
	refused 1 "no permission to control .* container" \
		setpriv --bounding-set=-sys_admin iotally reset
	refused 1 "no device 'sdz': 'iotally list'" iotally reset vda sdz
	refused 1 "'/dev/null' is not a block device" iotally dump /dev/null
	refused 2 "unknown option '--frob': see 'iotally dump --help'" iotally dump --frob
	assert_eq "resets after the refusals" "$(device_key vda resets)" 0
	assert_match "the group's view" \
		"$(setpriv --reuid=65534 --regid=1234 --clear-groups "$TMP/iotally" dump vda)" "vda +read"
}

dump_shows_what_was_done() {
	local table

	load
	null_disk two submit_queues=2
	reads two 5
	iotally reset two
	taskset -c 0 dd if=/dev/two of=/dev/null iflag=direct bs=4k count=300 status=none
	taskset -c 1 dd if=/dev/zero of=/dev/two oflag=direct bs=64k count=100 status=none

	table=$(iotally dump --queues two)
	assert_match reads "$table" "two +read +300 +1.17MiB +0 "
	assert_match writes "$table" "two +write +100 +6.25MiB +0 "
	assert_match "service times" "$table" "two +read_service_ns +300( +[0-9.]+[num]?s){6}"
	assert_match sizes "$table" "two +write_size_bytes +100( +64KiB){6}"
	assert_match "queue 0" "$table" "two +0 +300 +75.0% +1.17MiB +[0-9.]+[num]?s +0"
	assert_match "queue 1" "$table" "two +1 +100 +25.0% +6.25MiB +[0-9.]+[num]?s +0"

	iotally dump --json --queues two >"$TMP/live"
	cp /proc/iotally/snapshot "$TMP/saved"
	jq -r '.devices[0].counters | to_entries[] | "\(.key) \(.value)"' "$TMP/live" | sort >"$TMP/counters"
	grep -qx 'read_ios 300' "$TMP/counters"
	assert_eq "the JSON's other counters" \
		"$(sort "$DEBUGFS/devices/two/stats" | comm -23 "$TMP/counters" -)" ""
	unload iotally
	sed 's/$/ \r\n/' "$TMP/saved" | iotally dump --json --queues - two >"$TMP/mailed"
	assert_eq "live and saved" "$(jq -cs 'map(.devices[0] | del(.elapsed_ns)) | unique[] |
		[.counters.read_ios, .histograms.write_size_bytes.buckets, .queues[1].counters.bytes]' \
		"$TMP/live" "$TMP/mailed")" '[300,[[65536,100]],6553600]'
}

control_touches_only_its_operands() {
	load
	iotally disable 'vd*'
	reads vda 3
	reads nvme0n1 4
	assert_match "the state" "$(iotally dump vda)" 'vda \(disabled\) +read +0 '
	iotally enable /dev/vda
	reads vda 2
	assert_eq "vdb's state" "$(device_key vdb enabled)" 0
	assert_stats nvme0n1 read_ios=4
	iotally reset nvme0n1
	assert_stats nvme0n1 read_ios=0
	assert_stats vda read_ios=2
}

close_windows() {
	for _ in {1..6}; do
		wait_for holds busy 'S[read_ios] > 0'
		iotally dump --reset --json busy
	done >"$1"
}

# Two processes close windows at once, while two CPUs read.
dump_reset_loses_nothing() {
	local cpu readers=() ios

	load
	null_disk busy submit_queues=2 irqmode=2 completion_nsec=1000000
	for cpu in 0 1; do
		background taskset -c $cpu dd if=/dev/busy of=/dev/null iflag=direct bs=4k
		readers+=("$PID")
	done
	background close_windows "$TMP/first"
	close_windows "$TMP/second"
	wait "$PID"
	kill "${readers[@]}"
	wait "${readers[@]}" || true
	iotally dump --reset --json busy >"$TMP/last"

	read -r ios _ </sys/block/busy/stat
	assert_eq "windows, and their I/Os, bytes and timed I/Os" "$(jq -rs '[.[].devices[0]] |
		[length, (map(.counters.read_ios), map(.counters.read_bytes / 4096),
		map(.histograms.read_service_ns.count) | add)] | join(" ")' "$TMP"/{first,second,last})" \
		"13 $ios $ios $ios"
	assert_stats busy read_ios=0
}

# No udev runs in the guest, so the link under /dev/disk is made here.
a_stack_is_listed_and_its_names_are_operands() {
	load
	blkpg add /dev/nvme0n1 1 2048 65536
	defer blkpg delete /dev/nvme0n1 1
	md_disk 0 nvme0n1p1 vda
	dm_disk vg-root "0 2048 linear /dev/md0 0"
	assert_eq "the tree" "$(iotally list 'nvme0*' 'vd?' | sed -E '1d; s/ +[0-9]+ +[0-9]+:[0-9]+//; s/([^ ]) +/\1 /g
		s/ [0-9]+ enabled//')" "$(cat <<-EOT
		nvme0n1 disk QEMU NVMe Ctrl nvme-serial
		└─nvme0n1p1 partition
		  └─md0 md
		    └─$DM dm vg-root
		vda disk virtio-serial
		└─md0 md
		  └─$DM dm vg-root
		vdb disk sample
		EOT
	)"

	mkdir -p /dev/disk/by-label
	defer rm -r /dev/disk
	ln -s ../../nvme0n1p1 '/dev/disk/by-label/my\x20data'
	assert_eq "a link to a partition" \
		"$(devices_in "$(iotally dump '/dev/disk/by-label/my\x20data' 2>"$TMP/note")")" nvme0n1
	assert_match "the note" "$(<"$TMP/note")" "is a partition: using its whole disk, nvme0n1$"
	assert_eq "a partition and a dm name" \
		"$(devices_in "$(iotally dump nvme0n1p1 vg-root 2>"$TMP/note")")" "nvme0n1 $DM"
	assert_match "the note" "$(<"$TMP/note")" "^iotally: nvme0n1p1 is a partition"
	assert_eq "a dm node and a glob" \
		"$(devices_in "$(iotally dump /dev/mapper/vg-root '/dev/vd?')")" "vda vdb $DM"
}

run_cases errors_name_cause_and_remedy dump_shows_what_was_done \
	control_touches_only_its_operands dump_reset_loses_nothing \
	a_stack_is_listed_and_its_names_are_operands
