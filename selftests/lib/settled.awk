# SPDX-License-Identifier: GPL-2.0
# Print each rule that the idle disk "name" breaks in a snapshot.

function same(what, got, wanted) {
	if (got != wanted)
		printf "%s: %.0f, not %.0f; ", what, got, wanted
}

function over_ops(values, suffix) {
	return values["read_" suffix] + values["write_" suffix] + \
	       values["discard_" suffix] + values["flush_" suffix]
}

$1 == "device" {
	ours = index($0, " name=" name " ")
	in_queue = 0
	if (ours) {
		found = 1
		mq = / type=mq/
	}
}
!ours { next }
$1 == "queue" { in_queue = 1 }
$1 == "absent" { for (i = 2; i <= NF; i++) absent[$i] = 1 }
$1 == "raw" || $1 == "raw-buckets" {
	for (i = 2; i <= NF; i++) {
		split($i, pair, "=")
		if ($1 == "raw-buckets")
			count[$2] += pair[2]
		else if (in_queue)
			queues[pair[1]] += pair[2]
		else
			raw[pair[1]] = pair[2]
		if (pair[1] ~ /^errors_/)
			by_status += pair[2]
	}
}

END {
	ios = over_ops(raw, "ios")
	sized = over_ops(count, "size_bytes") + raw["flush_ios"]
	same("found", found, 1)
	same("in_flight", raw["in_flight"], 0)
	same("oldest_in_flight_ns", raw["oldest_in_flight_ns"], 0)
	same("contexts", raw["completed_hardirq"] + raw["completed_softirq"] + \
	     raw["completed_task"] + raw["completed_polled"], ios - raw["bios_untracked"])
	same("errors by status", by_status, over_ops(raw, "errors"))
	same("sizes of reads", count["read_size_bytes"], raw["read_ios"])
	same("service times", over_ops(count, "service_ns") + raw["service_untimed"], sized)
	if (!("wait_untimed" in absent))
		same("wait times", over_ops(count, "wait_ns") + raw["wait_untimed"], sized)
	if (mq) {
		same("queues' ios", queues["ios"], ios)
		same("queues' bytes", queues["bytes"], over_ops(raw, "bytes"))
		same("queues' service_ns", queues["service_ns"], over_ops(raw, "service_ns"))
		same("queues' in_flight", queues["in_flight"], 0)
	}
}
