#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings that are compressed, or cut and appended to, and which device is which in them.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=debugfs-tools/tests/recordings.sh
. "$TESTS/recordings.sh"

test_compressed_recordings_open_directly() {
	local recording=$FIXTURES/version1.recording packer

	for packer in gzip bzip2 xz zstd; do
		$packer -c <"$recording" >packed
		# Without a PATH, no program could be started to do it.
		same "$(PATH='' "$BUILD/iotally" report --json packed 2>&1)" "$(iotally report --json "$recording")"
		same "$(iotally list -f - <packed)" "$(iotally list -f "$recording")"
		{ steady 0 5 | snapshots | $packer; steady 6 9 | snapshots | $packer; } >two
		same "$(reads two 2>&1)" "sda 90"
		head -c 100 packed >short
		refused 1 "short cannot be decompressed, as it is cut short" report short
	done
}

test_a_cut_compressed_recording_reads_with_a_warning() {
	steady 0 2000 | snapshots | gzip | head -c -1000 >short
	has "$(reads short 2>said)" '^sda 1[89][0-9]{2}0$'
	has "$(<said)" "cut short"
}

test_other_binary_files_get_a_remedy() {
	iconv -t UTF-16 "$FIXTURES/version1.snapshot" >wide
	refused 1 "wide:1: this is binary data, .* iconv if it is in UTF-16" report wide
	tar -czf archive wide
	refused 1 "archive:1: this is binary data, .* unpack it" report archive
}

test_a_pipe_is_shown_as_it_arrives() {
	mkfifo pipe
	stdbuf -oL iotally stat --json -f pipe >lines &
	exec 3>pipe
	steady 0 1 | snapshots >&3
	await test -s lines
	exec 3>&-
	wait $!
}

test_a_recording_may_be_appended_to_a_cut_one() {
	local cut header

	steady 0 3 | snapshots >first
	for header in $'iotally-recording version=1\n' ''; do
		{ printf %s "$header"; steady 10 12 | snapshots; } >second
		for cut in $(seq 2 13 $(($(snapshot_of first 4 | wc -c) - 1))); do
			{ head -c -"$cut" first; cat second; } >both
			same "$cut $(iotally stat --json -f both 2>said | jq -cs 'map(.gap // .devices[0].counters.read_ios)')" \
				"$cut [10,10,true,10,10]"
			has "$(<said)" "^iotally: both:[0-9]+: the snapshot before this one is cut short"
		done
	done
	same "$(reads both 2>said)" "sda 120"
	{ head -c -1 first; cat second; } >both
	same "$(reads both 2>&1)" "sda 120"
	{ head -c -50 first; head -c 200000 /dev/zero; cat second; } >both
	same "$(reads both 2>said)" "sda 120"
	{ head -c -50 second; cat first; } >both
	same "$(reads both 2>said)" "sda 40"
}

# totals LINE...: the reads of each device in a recording of these snapshots.
totals() {
	printf '%s\n' "$@" | snapshots >file
	reads file
}

test_a_name_that_is_reused_is_another_device() {
	same "$(totals "0 dm-0,dm_name=first" "1 dm-0,dm_name=first,reads=70" \
		"2 dm-0,id=2,dm_name=second,reads=5")" "first 70 second 5"
	same "$(reads -d first file)" "first 70"
	same "$(iotally report --svg file | grep -o 'dm-0 ([a-z]*)' | xargs)" "dm-0 (first) dm-0 (second)"
	same "$(totals "0 dm-0,dm_name=a" "1 dm-0,dm_name=a,reads=70" "2 load=b dm-0,dm_name=b,reads=5")" "a 70 b 5"
	same "$(totals "0 vdb" "1 vdb,reads=70" "2 vdb,id=2,reads=5")" "vdb 70 vdb 5"
	same "$(totals "0 dm-0,dm_name=a,identity=x" "1 dm-0,dm_name=a,identity=x,reads=70" \
		"2 dm-0,id=2,dm_name=a,identity=y,reads=5")" "a 70 a 5"
	same "$(totals "0 loop0,identity=/a" "1 loop0,identity=/a,reads=70" "2 loop0,reads=71" \
		"3 loop0,identity=/b,reads=76")" "loop0 71 loop0 5"
}

test_a_device_is_followed_to_its_new_name() {
	same "$(totals "0 dm-0,dm_name=a" "1 dm-0,dm_name=a,reads=70" "2 dm-7,id=2,dm_name=a,reads=5")" "a 75"
	same "$(totals "0 dm-0,dm_name=a" "1 dm-0,dm_name=a,reads=70" "2 dm-0,dm_name=b,reads=75" \
		"3 dm-0,reads=76")" "b 76"
	same "$(totals "0 sda,identity=x sdb,identity=y" "1 sda,identity=x,reads=70 sdb,identity=y,reads=1" \
		"2 load=b sda,identity=y,reads=2 sdb,identity=x,reads=5")" "sdb 75 sda 3"
	# Two paths to one disk.
	same "$(totals "0 sda,identity=x sdb,identity=x" "1 sda,identity=x,reads=70 sdb,identity=x,reads=1" \
		"2 load=b sdb,identity=x,reads=2 sda,identity=x,reads=5")" "sda 75 sdb 3"
}

test_a_comparison_pairs_devices_by_what_they_are() {
	local x=layer=disk,identity=x,reads=1 y=layer=disk,identity=y,reads=2

	echo "1 sda,$x sdb,$y dm-0,dm_name=a,reads=3 vda,reads=4" | snapshots >a
	echo "1 sda,$y sdb,$x dm-0,dm_name=b,reads=5 vda,reads=4" | snapshots >b
	same "$(iotally report a b | grep -E '^(sd|dm|vd|none)' | paste -sd,)" \
		"sda -> sdb,sdb -> sda,dm-0 (a) -> none,vda,none -> dm-0 (b)"
}

test_record_stores_what_each_disk_is() {
	echo "0 sda,layer=disk dm-0,layer=dm loop0,layer=loop vda,layer=disk" | snapshots >one
	kernel_has one
	mkdir -p root/sys/block/{sda/device,dm-0/dm,loop0/loop,vda}
	echo naa.5000 >root/sys/block/sda/device/wwid
	echo LVM-abc >root/sys/block/dm-0/dm/uuid
	echo "/my image" >root/sys/block/loop0/loop/backing_file
	# A hung virtio disk never answers this.
	mkfifo root/sys/block/vda/serial
	iotally record -o rec -- true
	same "$(iotally report --json rec | jq -c '[.devices[].identity]')" '["naa.5000","LVM-abc","/my image",null]'
}

run_tests
