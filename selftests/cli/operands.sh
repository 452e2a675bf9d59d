#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Files, volumes and tags as operands, also while names change and a disk hangs.
# shellcheck source=selftests/lib/disks.sh
. "$(dirname "$0")/../lib/disks.sh"
# shellcheck source=selftests/lib/tracer.sh
. "$(dirname "$0")/../lib/tracer.sh"

UUID=0b5e1c3a-7d42-4f6e-9a10-2c8d5e7f1234

# ext4_on DEVICE: mounted on mnt, with a file db that is not in the cache.
ext4_on() {
	modprobe ext4
	mkfs.ext4 -qF -U $UUID -O ^has_journal,^metadata_csum -N 32 -E nodiscard "/dev/$1" 2M
	mkdir mnt
	mount "/dev/$1" mnt
	defer umount "$TMP/mnt"
	dd if=/dev/zero of=mnt/db oflag=direct bs=4k count=4 status=none
}

begin() {
	cd "$TMP" || exit
	load
	null_disk nullb0 memory_backed=1
}

# chooses OPERAND ROWS NOTE
chooses() {
	assert_eq "rows of $1" "$(iotally stat -o r/s "$1" 1ms 1 2>note | awk 'NR > 1 { printf "%s ", $1 }')" "$2 "
	assert_eq "note" "$(<note)" "iotally: $1 $3"
}

file_on_a_volume() {
	begin
	dm_disk vg-data "0 8192 linear /dev/nullb0 0"
	ext4_on "$DM"
	chooses "$TMP/mnt" "$DM" "is on $DM (vg-data)"
	chooses vg/data "$DM" "is $DM (vg-data)"
	assert_fails "not a block device, nor on one" iotally stat /proc 1

	defer dmsetup resume vg-data
	dmsetup suspend --nolockfs vg-data
	assert_match "list of a hung volume" "$(iotally list mnt 2>note)" "vg-data +$TMP/mnt$"
	assert_fails "'mnt/db' seems hung" iotally list mnt/db
	assert_fails "no device 'UUID=" iotally list UUID=$UUID
	chooses mnt/db "$DM(suspended)" "is on $DM (vg-data)"
	dmsetup resume vg-data
	assert_match "without an interval" "$(iotally dump mnt/db 2>note)" "$DM \(vg-data\) +write"
}

file_on_a_partition() {
	local note="is on the partition vda1: using its whole disk, vda"

	begin
	blkpg add /dev/vda 1 2048 8192
	defer blkpg delete /dev/vda 1
	blkpg add /dev/vda 2 16384 8192
	defer blkpg delete /dev/vda 2
	dm_disk upper "0 2048 linear /dev/vda2 0"
	ext4_on vda1
	chooses mnt "vda vda1" "$note"
	# No udev runs here, so the command reads the disks.
	chooses UUID=$UUID "vda vda1" "$note"
	mkdir -p /dev/disk/by-label
	defer rm -r /dev/disk
	ln -s ../../vda1 '/dev/disk/by-label/my\x20data'
	chooses 'LABEL="my data"' "vda vda1" "$note"
	assert_eq "the tree" "$(LC_ALL=C iotally list vda | awk 'NR > 1 { print $1, $NF }')" \
		"$(printf '%s\n' "vda virtio-serial" "|-vda1 $TMP/mnt" '`-vda2 partition' "\`-$DM upper")"
}

# reads_by_name FILE: of each dm name, in the output of stat --json. A volume that is being
# removed has lost its name already, so its id tells whose that interval is.
reads_by_name() {
	jq -sr '[.[].devices[]] | group_by(.id) |
		map({name: map(.dm_name) | max, reads: map(.counters.read_ios) | add}) |
		group_by(.name)[] | "\(.[0].name) \(map(.reads) | add)"' "$1"
}

# Let each stat finish two intervals.
settle() {
	local file lines

	for file in by_node by_link; do
		mapfile lines <$file
		wait_for has_lines $file $((${#lines[@]} + 2))
	done
}

# The link stands for one of udev's, which goes and comes with its device.
volume_is_created_anew() {
	local table="0 2048 linear /dev/nullb0 0" first stats

	begin
	dm_disk wanted "$table"
	first=$DM
	ln -s "$DM" /dev/link
	defer rm -f /dev/link
	background iotally stat --json -o r/s /dev/mapper/wanted 0.3 >by_node
	stats=$PID
	background iotally stat --json -o r/s /dev/link 0.3 >by_link
	settle
	rm /dev/link
	dmsetup remove --retry wanted
	dm_disk other "$table"
	assert_eq "the name of the other volume" "$DM" "$first"
	reads "$first" 99
	settle
	dmsetup create wanted --table "$table"
	ln -s "dm-$(dmsetup info -c --noheadings -o minor wanted)" /dev/link
	settle
	reads link 11
	settle
	stop "$stats"
	stop "$PID"
	assert_eq "by its node" "$(reads_by_name by_node)" "wanted 11"
	assert_eq "by a link" "$(reads_by_name by_link)" "wanted 11"
}

array_with_a_slash() {
	begin
	modprobe md_mod
	put /sys/module/md_mod/parameters/new_array md_x/1
	defer put '/sys/block/md_x!1/md/array_state' clear
	assert_match "the exporter's name" "$(iotally metrics md_x/1 2>note)" 'device="md_x/1"'
	chooses md_x/1 'md_x!1' 'is md_x!1'
	assert_lacks "series with --exclude" "$(iotally metrics --exclude md_x/1)" md_x
}

run_cases file_on_a_volume file_on_a_partition volume_is_created_anew array_with_a_slash
