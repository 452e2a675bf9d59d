#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# list, dump, control, operands and errors.
# shellcheck source=debugfs-tools/tests/lib.sh
. "$(dirname "$0")/lib.sh"

STACK=$FIXTURES/stack.snapshot

# disk NAME [MEMBER...]
disk() {
	local name=$1

	shift
	mkdir -p root/sys/{block,class/block} "root/sys/devices/$name"/{device,slaves}
	ln -s "../devices/$name" root/sys/block
	ln -s "../../devices/$name" root/sys/class/block
	(($# == 0)) || touch "${@/#/root/sys/devices/$name/slaves/}"
}

# dm-0 on md0 on sda1 and sdb.
make_stack() {
	kernel_has "$STACK"
	disk sda
	disk sdb
	disk md0 sda1 sdb
	disk dm-0 md0
	mkdir root/sys/devices/{sda/sda1,dm-0/dm}
	touch root/sys/devices/sda/sda1/partition
	ln -s ../../devices/sda/sda1 root/sys/class/block
	echo vg-root >root/sys/block/dm-0/dm/name
	printf 'Big\033Disk    \n' >root/sys/block/sda/device/model
	printf '\0\200\0\10  S12345' >root/sys/block/sda/device/vpd_pg80
}

names() {
	iotally dump --json "$@" | jq -r '[.devices[].name] | join(" ")'
}

test_list_draws_the_stack() {
	make_stack
	same "$(LC_ALL=C iotally list | squeeze)" "$(cat <<-'EOT'
		NAME ID MAJ:MIN LAYER QUEUES STATE DM_NAME MODEL SERIAL MOUNTPOINTS
		nvme0c0n1 5 path 1 enabled
		`-nvme0n1 6 259:0 multipath 0 enabled
		nvme0c1n1 7 path 1 enabled
		`-nvme0n1 6 259:0 multipath 0 enabled
		sda 1 8:0 disk 2 enabled Big\x1bDisk S12345
		`-md0 3 9:0 md 0 enabled
		`-dm-0 4 253:0 dm 0 enabled vg-root
		sdb 2 8:16 disk 1 disabled
		`-md0 3 9:0 md 0 enabled
		`-dm-0 4 253:0 dm 0 enabled vg-root
		w<"\x1b[2J\xff& 8 widget 2 enabled
		EOT
	)"
	same "$(iotally list md0 | awk '{ print $1 }' | xargs)" "NAME md0 └─dm-0"
	same "$(iotally list --json md0 nvme0n1 | jq -c '[.devices[].lower]')" \
		'[["sda","sdb"],["nvme0c0n1","nvme0c1n1"]]'
}

test_operands_find_their_devices() {
	make_stack
	same "$(names /dev/sdb sda sda)" "sda sdb"
	same "$(names 'nvme0c*' '/dev/md?')" "md0 nvme0c0n1 nvme0c1n1"
	same "$(names vg-root) $(names /dev/mapper/vg-root) $(names 'vg-*')" "dm-0 dm-0 dm-0"
	same "$(names '/dev/mapper/*')" dm-0
	same "$(names sda1 2>note)" sda
	has "$(<note)" "sda1 is a partition: using its whole disk, sda"
	# A file that happens to have the name of a disk or an interval.
	touch sda vg-root 1ms
	same "$(names sda) $(names vg-root)" "sda dm-0"
	has "$(iotally hist 1ms 1)" "nothing observed"
}

test_names_select_as_people_and_outputs_write_them() {
	make_stack
	sed -i 's/name=md0/name=md_x!1/' root/proc/iotally/snapshot
	same "$(names md_x/1 2>note) $(names /dev/md_x/1) $(names 'md_x/*' 2>/dev/null)" 'md_x!1 md_x!1 md_x!1'
	has "$(iotally metrics)" 'device="md_x/1"'
	lacks "$(iotally metrics --exclude md_x/1)" md_x
	same "$(names 'w<"\x1b[2J\xff&')" 'w<"\x1b[2J\xff&'

	echo my--vg-data--1 >root/sys/block/dm-0/dm/name
	same "$(names my-vg/data-1 2>note) $(names /dev/my-vg/data-1)" "dm-0 dm-0"
	same "$(<note)" "iotally: my-vg/data-1 is dm-0 (my--vg-data--1)"
	same "$(names 'my-vg/data-[0-9]' 2>note)" dm-0
	refused 1 "no device 'my/vg-data-1'" dump my/vg-data-1
}

# mounted NUMBER: the working directory is on /srv, a file system on that device.
mounted() {
	mkdir -p root/proc/self root/sys/dev/block
	ln -sfn ../../devices/dm-0 root/sys/dev/block/253:0
	ln -sfn ../../devices/sda/sda1 root/sys/dev/block/8:1
	echo "$(findmnt -fno ID -d backward -T .) 1 $1 / /srv rw - ext4 none rw" >root/proc/self/mountinfo
}

test_a_file_stands_for_the_device_under_it() {
	local operand

	make_stack
	mounted 253:0
	head -c 1M /dev/zero >db
	seq 100000 | gzip >log.gz
	for operand in . db ./db "$PWD/db" log.gz; do
		same "$(names "$operand" 2>note)" dm-0
		same "$(tail -n 1 note)" "iotally: $operand is on dm-0 (vg-root)"
	done
	has "$(<note)" "log.gz holds no snapshot"
	has "$(iotally stat db 1ms 1 2>note)" '^dm-0 '
	has "$(iotally list db 2>note)" '^dm-0 .* /srv$'
	same "$(iotally metrics --include . --include ./db | grep -c ^iotally_device_info)" 1
	iotally reset . 2>note
	same "$(<root/proc/iotally/control)" "reset id=4"

	# In stored data the volume had another name in the kernel.
	sed 's/name=dm-0/name=dm-7 dm_name=vg-root/; s/name=md0/name=dm-0 dm_name=other/' "$STACK" >stored
	same "$(names stored ./db 2>note)" dm-7
	has "$(<note)" "./db is on dm-0 now"

	mounted 8:1
	same "$(names . 2>note)" sda
	same "$(head -n 1 note)" "iotally: . is on the partition sda1: using its whole disk, sda"
	mounted 0:20
	refused 1 "'./db' is not a block device, nor on one" stat ./db 1
	refused 1 "no device 'UUID=12'" dump UUID=12
}

test_a_file_that_is_meant_as_input_is_not_taken_for_its_device() {
	make_stack
	mounted 253:0
	sed s/sda/saved/ "$STACK" | xz >packed
	same "$(names packed saved)" saved
	head -c 100 packed >cut.xz
	refused 1 "cut short" dump cut.xz
	iconv -t UTF-16 "$STACK" >wide
	refused 1 "UTF-16" dump wide
	touch empty
	refused 1 "empty is empty" dump empty
}

test_a_partition_adds_its_row_also_from_a_file() {
	local file=$FIXTURES/children.snapshot

	same "$(iotally stat -f "$file" sda2 | awk '{ print $1 }' | xargs)" "Device sda sda2"
	same "$(iotally dump --json "$file" sda2 | jq -c '[.devices[].partitions[].name]')" '["sda2"]'
	same "$(iotally list --json "$file" | jq -c '[.devices[].partitions[].name]')" '["sda2","sda10"]'
}

test_a_disk_has_its_wwid_and_a_volume_its_uuid() {
	make_stack
	echo naa.5000c5 >root/sys/block/sda/device/wwid
	echo LVM-abc >root/sys/block/dm-0/dm/uuid
	mkdir root/sys/block/md0/md
	echo 00000000-0000-0000-0000-000000000000 >root/sys/block/md0/md/uuid
	same "$(iotally list --json sda md0 dm-0 | jq -c '[.devices[].wwid]')" '["naa.5000c5",null,"LVM-abc"]'
	has "$(iotally metrics)" '^iotally_device_info\{device="dm-0",.*wwid="LVM-abc"'
}

test_what_is_unknown_does_not_look_idle() {
	same "$(iotally hist --wait "$STACK" dm-0)" "dm-0: this device has no such histogram"
	same "$(iotally stat -f "$STACK" sdb | sed 1d | xargs)" "sdb(disabled) - - - - - - - - - - -"
}

test_a_file_needs_no_option() {
	local command

	for command in list dump stat hist; do
		same "$(iotally $command "$STACK" sda)" "$(iotally $command -f "$STACK" sda)"
		has "$(iotally $command - sda <"$STACK")" '^sda'
	done
}

test_a_file_is_not_mixed_with_this_machine() {
	make_stack
	lacks "$(iotally list -f "$STACK")" "vg-root|S12345"
	refused 1 "no device 'sda1' in the file" dump "$STACK" sda1
}

test_dump_has_the_documented_json() {
	same "$(iotally dump --json - <"$FIXTURES/example.snapshot" | jq -c '[.version, (.devices[] |
		.name, .id, .counters.read_ios, (.counters | has("interrupts")),
		(.histograms.read_service_ns | .count, .p50, .p90, .p99, .p99_9, .max, .buckets))]')" \
		'[1,"nullb0",3,1000,false,1000,82657,82657,82657,82657,82657,[[86317,1000]]]'
	same "$(sed 's/-108=1010/57=1/' "$FIXTURES/example.snapshot" | iotally dump --json - |
		jq -c '.devices[0].histograms.read_service_ns.buckets')" '[[null,1]]'
}

test_dump_shows_the_slow_queue() {
	local table

	table=$(iotally dump --queues "$STACK" sda | squeeze)
	has "$table" '^sda read 400 1.56MiB 0 40 160KiB 10.0s$'
	has "$table" '^sda 0 300 75.0% 1.17MiB 500us 0$'
	has "$table" '^sda 1 100 25.0% 400KiB 4.00ms 1$'
}

test_a_driver_appears_in_every_command() {
	local name='w<"\\x1b\[2J\\xff&'

	kernel_has "$STACK"
	has "$(iotally dump | squeeze)" "^$name doorbells 70 7$"
	has "$(iotally dump | squeeze)" "^$name queues full 30 3$"
	has "$(iotally dump --queues | squeeze)" "^$name queue 1 batch 2 8 8 8 8 8 8$"
	has "$(iotally stat | squeeze)" "^$name queues.full 3$"
	has "$(iotally hist)" "^$name queues: batch"
	has "$(iotally hist --queues)" "^$name queue 1: batch"
	has "$(iotally run 'w*' -- true 2>&1 | squeeze)" "^$name credits 5$"
	has "$(iotally report "$STACK" "$STACK" | squeeze)" '^queues.batch.max 8 8 0.0%$'
	same "$(iotally stat --json 'w*' | jq -c '.devices[0] | [.name, .queues[1].counters.full]')" \
		'["w<\"\\x1b[2J\\xff&",20]'
	iotally report --svg "$STACK" >stack.svg
	has "$(xmllint --xpath 'string(/)' stack.svg)" "^$name$"
}

test_every_output_says_that_a_device_is_disabled() {
	local command

	kernel_has "$STACK"
	for command in list "dump -z" "stat -z" hist "run -- true" "report $STACK" \
		"report $STACK $STACK"; do
		# shellcheck disable=SC2086 # several words
		has "$(iotally $command 2>&1)" 'sdb.*disabled'
	done
	same "$(iotally dump --json sdb | jq -c '.devices[0] | [.enabled, .counters.in_flight]')" \
		'[false,null]'
}

test_a_partition_does_not_stand_for_its_disk_in_a_change() {
	local command

	make_stack
	for command in reset enable disable "dump --reset"; do
		# shellcheck disable=SC2086 # a word for each option
		refused 1 "'sda1' is only the partition sda1, .* name sda for that" $command sdb sda1
	done
	refused 2 "--cgroup would show only some" dump --reset --cgroup /ci sda
	same "$(<root/proc/iotally/control)" ""
	iotally reset sda1 sda
	same "$(<root/proc/iotally/control)" "reset id=1"
}

test_a_window_that_cannot_be_shown_is_not_reset() {
	local reset=(iotally dump --reset --json)

	make_stack
	has "$("${reset[@]}" 2>&1 >/dev/full || echo "status $?")" "No space left on device: nothing was reset"
	has "$("${reset[@]}" 2>&1 >&- || echo "status $?")" "^status 1$"
	has "$(prlimit --fsize=100 "${reset[@]}" 2>&1 >out || true)" "File too large: nothing was reset"
	has "$(perl -e 'pipe R, W; close R; open STDOUT, ">&W"; exec @ARGV' "${reset[@]}" 2>&1 || true)" \
		"Broken pipe: nothing was reset"
	same "$(<root/proc/iotally/control)" ""
	"${reset[@]}" >out
	same "$(<root/proc/iotally/control) $(jq .version out)" "reset 1"
}

test_control_writes_one_command_for_each_device() {
	make_stack
	iotally disable 'sd*' vg-root
	same "$(xargs <root/proc/iotally/control)" "disable id=1 disable id=2 disable id=4"
	kernel_has "$STACK"
	refused 1 "no device 'sdz'" reset sda sdz
	refused 1 "no device 'sdz'" dump --reset sda sdz
	same "$(<root/proc/iotally/control)" ""
	iotally enable
	same "$(<root/proc/iotally/control)" enable
}

test_debugfs_serves_without_procfs() {
	mkdir -p root/sys/kernel/debug/iotally
	cp "$STACK" root/sys/kernel/debug/iotally/snapshot
	same "$(names sda)" sda
}

test_errors_are_one_line() {
	local command

	for command in list dump reset enable disable stat "stat 1" hist "run -- touch ran" \
		"record -o new"; do
		# shellcheck disable=SC2086 # several words
		refused 1 "not loaded: run 'modprobe iotally'" $command
	done
	[[ ! -e ran && ! -e new ]]

	kernel_has "$STACK"
	refused 1 "no device 'a.x0a.x1b': 'iotally list'" dump $'a\n\e'
	refused 1 "'/' is not a block device" stat /
	refused 1 "cannot open none: No such file" report none
	refused 1 "/ holds no history" report /
	refused 1 "/dev/zero:1: this is binary data" report /dev/zero
	refused 2 "no command given"
	refused 2 "unknown command 'frob': see 'iotally --help'" frob
	refused 2 "unknown option '--frob': see 'iotally dump --help'" dump --frob
	refused 2 "unknown option '-x'" reset -x
	refused 2 "--json takes no argument" dump --json=1
	refused 2 "--output needs FILE" record -o
	refused 2 "not on a file" dump --reset "$STACK"
	refused 2 "unknown column 'p42'" stat -o r/s,p42
	refused 2 "at least 1ms" stat 0
	refused 2 "whole number from 1" hist 1 2.5
	refused 2 "put '--' and a command" run ls -l
	refused 2 "put '--' and a command" run --json true
	refused 2 "no command follows" run --
	refused 2 "-o FILE" record 1
	has "$(iotally dump 2>&1 >/dev/full || echo "status $?")" "No space left"
	has "$(iotally report "$STACK" 2>&1 >/dev/full || echo "status $?")" "status 1"
}

run_tests
