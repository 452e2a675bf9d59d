#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The exporter's series of cgroups and partitions, and the exporter in a container.
# once: cgroup/counts tests these values in the module
# shellcheck source=selftests/lib/export.sh
. "$(dirname "$0")/../lib/export.sh"
# shellcheck source=selftests/lib/cgroups.sh
. "$(dirname "$0")/../lib/cgroups.sh"

AGENTS=4242
ID=4f797c539e6c0123456789abcdef0123456789abcdef0123456789abcdefbeef

# assert_cgroup_reads CGROUP COUNT: on vda.
assert_cgroup_reads() {
	assert_metric "iotally_cgroup_ios_total{device=vda,operation=read,cgroup=$1}" "$2"
}

values_are_those_of_io_stat_and_diskstats() {
	local scope=system.slice/docker-$ID.scope before after

	sfdisk -q /dev/vda <<<,1M
	defer sfdisk -q --delete /dev/vda
	load
	mount_cgroups
	make_cgroup system.slice
	make_cgroup $scope
	read -r before _ </sys/block/vda/vda1/stat
	in_cgroup $scope reads vda1 9 8k
	in_cgroup $scope reads vda 2
	read -r after _ </sys/block/vda/vda1/stat
	read_metrics iotally metrics --cgroups --partitions
	assert_cgroup_reads /$scope 11
	assert_metric "iotally_cgroup_bytes_total{device=vda,operation=read,cgroup=/$scope}" \
		"$(io_stat $scope vda rbytes)"
	assert_metric "iotally_cgroup_latency_seconds_count{device=vda,operation=read,cgroup=/$scope}" 11
	assert_metric \
		"iotally_cgroup_info{cgroup=/$scope,container_id=$ID,name=docker:${ID::12},unit=docker-$ID.scope}" 1
	assert_metric "iotally_partition_ios_total{device=vda,operation=read,partition=vda1}" $((after - before))
}

has_expired() {
	! grep -q ' removed=1' /proc/iotally/cgroups
}

# both_count COUNT: a server that does not fold, and a job from cron that does.
both_count() {
	scrape
	assert_cgroup_reads /jobs/a "$1"
	iotally metrics --cgroup-depth 1 -o "$TMP/iotally.prom"
	read_metrics cat "$TMP/iotally.prom"
	assert_cgroup_reads /jobs $(($1 + 100))
	assert_eq "reads that left /jobs" "${M["iotally_cgroup_ios_total{device=vda,operation=read,cgroup=(removed)}"]:-0}" 0
}

no_counter_falls() {
	load
	mount_cgroups
	make_cgroup jobs
	make_cgroup jobs/a
	make_cgroup jobs/b
	start_server $EXPORTER iotally serve --cgroups
	in_cgroup jobs/a reads vda 10
	in_cgroup jobs/b reads vda 100
	both_count 10

	iotally reset
	wait_for remove_cgroup jobs/a
	wait_for remove_cgroup jobs/b
	mkdir $CGROUPS/jobs/a
	in_cgroup jobs/a reads vda 3
	both_count 13

	put /sys/module/iotally/parameters/cgroup_keep_s 0
	wait_for has_expired
	in_cgroup jobs/a reads vda 1
	both_count 14
	scrape
	assert_cgroup_reads /jobs/b absent
	assert_cgroup_reads '(removed)' 100
	assert_reads vda 114
}

# As a container runtime would run it: namespaces of its own, no capabilities, and a
# root that has programs, the host under /host, and no /proc, /sys or /dev.
in_container() {
	mkdir -p "$TMP"/root/{usr,lib,host}
	ln -s usr/lib64 "$TMP/root"
	cp "$TOOLS/iotally" "$TMP/root"
	put $CGROUPS/exporter/cgroup.procs $BASHPID
	# shellcheck disable=SC2016 # the inner shell expands them
	exec unshare --mount --pid --ipc --uts --cgroup --fork sh -ec '
		mount -o bind,ro /usr "$0/usr"
		mount -o bind,ro /lib "$0/lib"
		mount -o rbind,ro,rslave / "$0/host"
		IOTALLY_SYSROOT=/host exec chroot --userspec=65534:65534 --groups="$1" "$0" \
			/iotally serve --cgroups vda /dev/mapper/vg-root
		' "$TMP/root" $AGENTS
}

the_exporter_runs_in_a_container() {
	local server

	dm_disk vg-root "0 1024 linear /dev/vda 0"
	load gid=$AGENTS
	mount_cgroups
	make_cgroup db
	make_cgroup exporter
	start_server $EXPORTER in_container
	server=$(pgrep -P "$PID")
	defer kill "$server"
	assert_match "the server" "$(<"/proc/$server/status")" $'Uid:\t65534\t.*NSpid:\t[0-9]+\t1\n.*CapEff:\t0+\n'
	[[ ! -e /proc/$server/root/proc && ! -e /proc/$server/root/sys ]]

	in_cgroup db reads "$DM" 6
	assert_eq health "$(fetch $EXPORTER/health)" ok
	await_info "device=vda,layer=disk,serial=virtio-serial"
	await_info "device=$DM,dm_name=vg-root,layer=dm"
	assert_reads "$DM" 6
	assert_cgroup_reads /db 6
	unload iotally
	assert_fails 503 fetch $EXPORTER/health
}

run_cases values_are_those_of_io_stat_and_diskstats no_counter_falls the_exporter_runs_in_a_container
