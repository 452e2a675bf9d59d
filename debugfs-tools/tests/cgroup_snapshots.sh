# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Snapshots with cgroups, whose figures a test chooses.

# cgroup_snapshot SECOND: the snapshot at that time, of steady I/O since second 0. It reads
#	disk NAME [KEY=VALUE...]	the disk's id is its position
#	PATH [KEY=VALUE...]		a cgroup on that disk, with %XX escapes
# A cgroup has reads, writes and errors a second, each of kib KiB, which take ms milliseconds
# after being held for held_ms. A disk has the sum of these, and the gauges pending, oldest,
# in_flight, issued (the age of the oldest in flight) and frozen.
# Any other key goes into the record.
cgroup_snapshot() {
	awk -v second="$1" '
	function field(scope, name, kind, unit, family, label, value) {
		printf "field scope=%s name=%s kind=%s unit=%s", scope, name, kind, unit
		printf "%s", kind == "latency" ? " first=-176 last=57" : ""
		print family ? " family=" family " label=" label " value=" value : ""
	}
	function both(scope, family, kind, unit) {
		field(scope, "read_" family, kind, unit, family, "operation", "read")
		field(scope, "write_" family, kind, unit, family, "operation", "write")
	}
	function read_keys(first,   i, pair) {
		split("", key)
		key["kib"] = 4
		key["ms"] = 1
		record = ""
		for (i = first; i <= NF; i++) {
			split($i, pair, "=")
			key[pair[1]] = pair[2]
			if (pair[1] !~ /^(reads|writes|errors|kib|ms|held_ms|pending|oldest|in_flight|issued|frozen)$/)
				record = record " " $i
		}
	}
	function bucket(ms,   exact) {
		exact = 8 * log(ms / 1000) / log(2)
		return int(exact) + (exact > int(exact))
	}
	function count(name, value) {
		children = children sprintf("child-raw %s=%.0f\n", name, value)
		sums[name] += value
	}
	function observe(name, ios, ms) {
		count(name, ios * ms * 1e6)
		children = children "child-raw-buckets " name " " bucket(ms) "=" ios "\n"
		buckets[name " " bucket(ms)] += ios
	}
	function io(op, ios) {
		if (!ios)
			return
		count(op "_ios", ios)
		count(op "_bytes", ios * key["kib"] * 1024)
		count(op "_service_ns", ios * key["ms"] * 1e6)
		buckets[op "_service_ns " bucket(key["ms"])] += ios
		observe(op "_latency_ns", ios, key["ms"])
		if (key["held_ms"])
			observe(op "_throttled_ns", ios, key["held_ms"])
	}
	function end_disk(   name) {
		sums["errors_timeout"] = sums["read_errors"]
		sums["busy_ns"] = sums["read_service_ns"] + sums["write_service_ns"]
		for (name in sums)
			if (disks && sums[name] && name !~ /throttled/)
				printf "raw %s=%.0f\n", name, sums[name]
		for (name in buckets)
			if (name !~ /throttled/)
				print "raw-buckets " name "=" buckets[name]
		printf "%s", children
		children = ""
		split("", sums)
		split("", buckets)
	}
	BEGIN {
		now = (1000 + second) * 1e9
		printf "iotally-snapshot version=1 load=a time_ns=%.0f realtime_ns=%.0f000000000\n",
			now, 1699999200 + second
		print "source id=1 name=block primary=1 cgroups=on"
		for (i = 0; i < 2; i++) {
			scope = i ? "cgroup" : "device"
			both(scope, "ios", "counter", "count")
			both(scope, "bytes", "counter", "bytes")
			both(scope, "errors", "counter", "count")
			both(scope, "latency_ns", "latency", "ns")
			both(scope, "service_ns", i ? "counter" : "latency", "ns")
		}
		both("cgroup", "throttled_ns", "latency", "ns")
		field("device", "errors_timeout", "counter", "count", "errors_by_status", "status", "timeout")
		field("device", "busy_ns", "counter", "ns")
		field("device", "pending", "gauge", "count")
		field("device", "oldest_pending_ns", "gauge", "ns")
		field("device", "in_flight", "gauge", "count")
		field("device", "oldest_in_flight_ns", "gauge", "ns")
		field("device", "frozen_ns", "gauge", "ns")
	}
	$1 == "disk" {
		end_disk()
		read_keys(3)
		printf "device id=%d name=%s source=1 enabled=1 time_ns=%.0f created_ns=1 resets=0", ++disks, $2, now
		print " reset_ns=0 type=mq" ("layer" in key ? "" : " layer=disk") record
		sums["pending"] = key["pending"]
		sums["oldest_pending_ns"] = key["oldest"] * 1e9
		sums["in_flight"] = key["in_flight"]
		sums["oldest_in_flight_ns"] = key["issued"] * 1e9
		sums["frozen_ns"] = key["frozen"] * 1e9
		next
	}
	NF {
		read_keys(2)
		children = children "child-scope kind=cgroup key=" NR " name=" $1 " created_ns=1" record "\n"
		io("read", key["reads"] * second)
		io("write", key["writes"] * second)
		if (key["errors"])
			count("read_errors", key["errors"] * second)
	}
	END {
		end_disk()
		print "end devices=" disks
	}'
}

# cgroup_recording: the same lines as a recording of ten seconds.
cgroup_recording() {
	local lines

	lines=$(cat)
	cgroup_snapshot 10 <<<"$lines"
	cgroup_snapshot 20 <<<"$lines"
}

CONTAINER_ID=4f797c539e6c$(printf '%052d' 0)

# A writer, its victim and a throttled reader on a volume, and a logger on the disk below it.
busy_host() {
	local shared="
		/system.slice/docker-$CONTAINER_ID.scope writes=100 kib=1024 ms=70
		/system.slice/db.service reads=200 ms=14
		/user.slice/user-1000.slice/session-3.scope reads=10 ms=10"

	echo "disk sda
		$shared
		/system.slice/log.service writes=50 ms=2
		disk dm-0 layer=dm dm_name=vg-data lower=1
		$shared held_ms=391
		disk sdb"
}

# Make standard input the kernel's snapshot with cgroups.
kernel_has_cgroups() {
	kernel_has /dev/stdin
}
