# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Recordings and histories whose figures a test chooses.

# The time that the tests call second 0: 2023-11-14 22:00:00 UTC.
EPOCH=1699999200

# snapshots: turn lines of "SECOND [KEY=VALUE...] DEVICE..." into a recording.
# The keys are load, and clock for a wall clock that is so many seconds ahead. A DEVICE
# is NAME[,KEY=VALUE...], with the totals reads, writes and errors, the bucket that all
# of them took, oldest for a pending I/O's age in seconds, and any key of its record.
snapshots() {
	awk -v epoch=$EPOCH -v latency="${LATENCY-latency}" '
	function field(name, kind, unit, family, value) {
		printf "field scope=device name=%s kind=%s unit=%s", name, kind, unit
		if (kind == "latency")
			printf " first=-176 last=57"
		print family ? " family=" family " label=operation value=" value : ""
	}
	function io(op, count) {
		if (!count)
			return
		printf "raw %s_ios=%d %s_bytes=%.0f %s_%s_ns=%.0f\n", op, count, op, 4096 * count,
			op, latency, count * 2 ^ ((key["bucket"] - 0.5) / 8) * 1e9
		print "raw-buckets " op "_" latency "_ns " key["bucket"] "=" count
	}
	function device(word, position,   n, i, parts, pair, record) {
		n = split(word, parts, ",")
		split("", key)
		key["id"] = position
		key["bucket"] = -80
		for (i = 2; i <= n; i++) {
			split(parts[i], pair, "=")
			key[pair[1]] = pair[2]
			if (pair[1] !~ /^(id|reads|writes|errors|bucket|oldest)$/)
				record = record " " parts[i]
		}
		printf "device id=%d name=%s source=1 time_ns=%.0f created_ns=%d resets=0 reset_ns=0%s%s\n",
			key["id"], parts[1], now, key["id"], "enabled" in key ? "" : " enabled=1", record
		io("read", key["reads"])
		io("write", key["writes"])
		if (key["errors"])
			print "raw read_errors=" key["errors"]
		if (key["oldest"])
			printf "raw oldest_pending_ns=%.0f\n", key["oldest"] * 1e9
	}
	{
		load = "a"
		clock = 0
		for (first = 2; $first ~ /^(load|clock)=/; first++)
			if ($first ~ /^load/)
				load = substr($first, 6)
			else
				clock = substr($first, 7)
		now = (1000 + $1) * 1e9
		printf "iotally-snapshot version=1 load=%s time_ns=%.0f realtime_ns=%.0f000000000\n",
			load, now, epoch + $1 + clock
		print "source id=1 name=block primary=1"
		for (op = 0; op < 2; op++) {
			name = op ? "write" : "read"
			field(name "_ios", "counter", "count", "ios", name)
			field(name "_bytes", "counter", "bytes", "bytes", name)
			field(name "_errors", "counter", "count", "errors", name)
			field(name "_" latency "_ns", "latency", "ns", latency "_ns", name)
		}
		field("oldest_pending_ns", "gauge", "ns")
		for (word = first; word <= NF; word++)
			device($word, word - first + 1)
		print "end devices=" NF - first + 1
	}'
}

# steady FIRST LAST [WORD...]: lines for snapshots, in which sda does 10 reads a second.
steady() {
	local second

	for ((second = $1; second <= $2; second++)); do
		echo "$second ${*:3} sda,reads=$((10 * second))"
	done
}

# record_all OPTION...: run "iotally record" with a kernel that gives it each snapshot of
# standard input in turn. Each reading gets a pipe of its own, so none can run into the next.
record_all() {
	local count feeder status=0

	cat >.fed
	count=$(grep -c '^end ' .fed)
	mkdir -p root/proc/iotally
	rm -f root/proc/iotally/snapshot
	mkfifo root/proc/iotally/snapshot
	perl -MPOSIX -0777 -ne '
		my $path = "root/proc/iotally/snapshot";
		my @texts = split /^(?=iotally-snapshot)/m;
		$SIG{PIPE} = "IGNORE";
		# The recorder checks its operands on one more reading.
		for ($texts[0], @texts) {
			open my $pipe, ">", $path;
			mkfifo("$path.next", 0600) && rename "$path.next", $path;
			open my $slow, ">", "root/proc/iotally/slow";
			print $slow /^(.*\n)/, "slow-log slow_ns=100000000 logged=0 overwritten=0\nend devices=0\n";
			close $slow;
			print $pipe $_;
		}' .fed &
	feeder=$!
	prlimit --fsize="${FILE_LIMIT-unlimited}" iotally record "$@" 1ms $((count - 1)) || status=$?
	kill $feeder 2>/dev/null || true
	wait $feeder || true
	return $status
}

# reads ARGUMENT...: the reads of each device in a report.
reads() {
	iotally report --json "$@" | jq -r '[.devices[] | .dm_name // .name, .counters.read_ios] | join(" ")'
}

# status_of ARGUMENT...: iotally's exit status. What it said is in the file "said".
status_of() {
	iotally "$@" >printed 2>said && echo 0 || echo $?
}
