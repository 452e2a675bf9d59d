# SPDX-License-Identifier: GPL-2.0
# After device.awk: print each rule that the idle disk breaks.
# "handed_flushes" is the number of flush requests that dm-multipath gave it.

function same(what, got, wanted) {
	if (got != wanted)
		printf "%s: %.0f, not %.0f; ", what, got, wanted
}

function need(values, field) {
	if (field in values)
		return values[field] + 0
	printf "%s is absent; ", field
}

function value(field) {
	return need(raw, field)
}

function observed(histogram) {
	value(histogram)
	return count[histogram]
}

function data_sum(suffix) {
	return value("read_" suffix) + value("write_" suffix) + value("discard_" suffix)
}

function data_count(suffix) {
	return observed("read_" suffix) + observed("write_" suffix) + observed("discard_" suffix)
}

function sum(suffix) {
	return data_sum(suffix) + value("flush_" suffix)
}

function timed(suffix) {
	return data_count(suffix) + observed("flush_" suffix)
}

END {
	if (!found) {
		print "not in the snapshot"
		exit
	}
	for (field in raw)
		if (field ~ /^errors_/)
			by_status += raw[field]
	ios = sum("ios")
	sized = data_count("size_bytes") + value("flush_ios")
	unseen = type == "bio" ? value("bios_untracked") + value("bios_chained") : 0

	same("in_flight", value("in_flight"), 0)
	same("oldest_in_flight_ns", value("oldest_in_flight_ns"), 0)
	same("pending", value("pending"), 0)
	same("oldest_pending_ns", value("oldest_pending_ns"), 0)
	same("frozen_ns", value("frozen_ns"), 0)
	same("contexts", value("completed_hardirq") + value("completed_softirq") + \
	     value("completed_task") + value("completed_polled"), ios - unseen)
	same("errors by status", by_status, sum("errors"))
	same("sizes of reads", observed("read_size_bytes"), value("read_ios"))
	same("service times", timed("service_ns") + value("service_untimed"), sized)
	# A flush has the latency of the empty write that asked for it, and none of its own.
	same("latencies", timed("latency_ns") + value("latency_untimed"), \
	     data_sum("ios") + handed_flushes)
	if (!value("latency_untimed"))
		same("latencies of reads", observed("read_latency_ns"), value("read_ios"))
	if (type != "bio")
		same("wait times", timed("wait_ns") + value("wait_untimed"), sized)
	if (type == "mq") {
		same("queues' ios", need(queues, "ios"), ios)
		same("queues' bytes", need(queues, "bytes"), data_sum("bytes"))
		same("queues' service_ns", need(queues, "service_ns"), sum("service_ns"))
		same("queues' in_flight", need(queues, "in_flight"), 0)
	}
}
