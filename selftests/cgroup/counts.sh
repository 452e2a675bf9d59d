#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whose I/O it was, compared with io.stat; and cgroups that come and go.
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

# setup [PARAMETER...]: the cgroups a and b.
setup() {
	load "$@"
	mount_cgroups
	make_cgroup a
	make_cgroup b
}

# assert_io_stat NAME DEVICE
assert_io_stat() {
	assert_child "$2" cgroup "/$1" read_bytes="$(io_stat "$1" "$2" rbytes)" \
		write_bytes="$(io_stat "$1" "$2" wbytes)"
}

two_users_of() {
	in_cgroup a reads "$1" 10
	in_cgroup b writes "$1" 3 8k
	assert_child "$1" cgroup /a read_ios=10 read_bytes=40960 write_ios=0 latency_untimed=0
	assert_child "$1" cgroup /b read_ios=0 write_ios=3 write_bytes=24576 latency_untimed=0
	assert_io_stat a "$1"
	assert_io_stat b "$1"
	assert_cgroups_add_up "$1"
}

on_every_kind_of_disk() {
	setup
	null_disk nullb0
	null_disk nullb1
	two_users_of nullb0
	dm_disk top "0 65536 linear /dev/nullb1 0"
	two_users_of "$DM"
	assert_child nullb1 cgroup /a read_ios=10
	shared_namespace
	two_users_of "$HEAD"
	assert_match "the id" "$(</proc/iotally/cgroups)" \
		"name=/a created_ns=[0-9]+ id=$(stat -c %i $CGROUPS/a)"$'\n'
}

writeback_belongs_to_the_writer() {
	mkfs.ext4 -qF -E nodiscard,lazy_itable_init=0 /dev/vda 32M
	setup
	mkdir "$TMP/mnt"
	mount /dev/vda "$TMP/mnt"
	defer umount "$TMP/mnt"
	in_cgroup a dd if=/dev/zero of="$TMP/mnt/file" bs=1M count=4 status=none
	sync -f "$TMP/mnt"
	assert_between "bytes written" "$(child_value vda cgroup /a write_bytes)" $((4 << 20)) $((5 << 20))
	assert_io_stat a vda
	assert_cgroups_add_up vda
}

errors_and_flushes() {
	setup
	null_disk nullb0 memory_backed=1 cache_size=1 badblocks=+0-7
	put "$DEBUGFS/control" reset
	assert_fails "Input/output error" in_cgroup a reads nullb0 1
	in_cgroup b sync /dev/nullb0
	assert_child nullb0 cgroup /a read_errors=1
	assert_child nullb0 cgroup /b write_ios=1 flush_ios=0 read_errors=0
	assert_between "the wait for the flush" "$(child_value nullb0 cgroup /b flush_latency_ns)" \
		1 $((60 * SECOND))
	assert_child nullb0 cgroup / flush_ios=1
	assert_cgroups_add_up nullb0
}

values_are_a_cgroups_own() {
	setup
	make_cgroup "a/odd name%"
	null_disk nullb0
	in_cgroup "a/odd name%" reads nullb0 2
	assert_child nullb0 cgroup /a/odd%20name%25 read_ios=2
	assert_child nullb0 cgroup /a read_ios=absent
}

reset_and_disable() {
	setup
	null_disk nullb0
	in_cgroup a reads nullb0 5
	iotally reset nullb0
	in_cgroup a reads nullb0 2
	iotally disable nullb0
	in_cgroup a reads nullb0 1
	in_cgroup b reads nullb0 1
	iotally enable nullb0
	assert_child nullb0 cgroup /a read_ios=2
	assert_child nullb0 cgroup /b read_ios=absent
	assert_eq permissions "$(stat -c %a /proc/iotally/{all,cgroups,partitions} | xargs)" "440 440 440"
}

is_gone() {
	[[ $(child_value nullb0 cgroup "$1" read_ios) == absent ]]
}

dying_cgroups() {
	sed -n 's/^nr_dying_descendants //p' "$CGROUPS/a/cgroup.stat"
}

none_is_dying() {
	(($(dying_cgroups) == 0))
}

# Without the memory controller, nothing else holds a removed cgroup.
a_removed_cgroup_stays_and_then_goes() {
	local keep=/sys/module/iotally/parameters/cgroup_keep_s

	setup
	assert_eq "seconds to keep it" "$(<$keep)" 60
	put $keep 3600
	null_disk nullb0
	put $CGROUPS/a/cgroup.subtree_control +io
	mkdir $CGROUPS/a/job
	in_cgroup a/job reads nullb0 5
	iotally reset
	in_cgroup a/job reads nullb0 2
	wait_for remove_cgroup a/job
	wait_for none_is_dying
	assert_child nullb0 cgroup /a/job read_ios=2
	assert_match "its record" "$(</proc/iotally/cgroups)" "name=/a/job [a-z0-9_= ]* removed=1"

	put $keep 0
	wait_for is_gone /a/job
	assert_child nullb0 cgroup "(removed)" read_ios=2 read_bytes=8192
	assert_cgroups_add_up nullb0
}

past_the_budget() {
	setup cgroup_memory_mb=0
	null_disk nullb0
	put "$DEBUGFS/control" reset
	in_cgroup a reads nullb0 5
	assert_child nullb0 cgroup "(other)" read_ios=5
	assert_child nullb0 cgroup /a read_ios=absent
	assert_stats nullb0 ios_without_cgroup=0
	assert_cgroups_add_up nullb0
}

# The budget has room for about 300 rows, and removed cgroups would stay for an hour.
the_dead_give_way_to_the_living() {
	setup cgroup_memory_mb=2 cgroup_keep_s=3600
	null_disk nullb0
	put $CGROUPS/a/cgroup.subtree_control +io
	cgroup_churn $CGROUPS/a job 400 remove /dev/nullb0
	wait_for holds_removed
	in_cgroup b reads nullb0 100
	assert_child nullb0 cgroup /b read_ios=100
	assert_cgroups_add_up nullb0
}

holds_removed() {
	[[ $(child_value nullb0 cgroup "(removed)" read_ios) != absent ]]
}

switched_off() {
	setup cgroups=0
	null_disk nullb0
	in_cgroup a reads nullb0 5
	assert_eq cgroups "$(<"$DEBUGFS/devices/nullb0/cgroups")" ""
	assert_match snapshot "$(</proc/iotally/snapshot)" "name=block primary=1 cgroups=off"
	assert_diskstats nullb0
}

run_cases on_every_kind_of_disk writeback_belongs_to_the_writer errors_and_flushes \
	values_are_a_cgroups_own reset_and_disable a_removed_cgroup_stays_and_then_goes \
	past_the_budget the_dead_give_way_to_the_living switched_off
