// SPDX-License-Identifier: GPL-2.0
/* The records of the slow log. docs/slow.md defines them. */
#include <inttypes.h>

#include "lib/base/words.h"
#include "lib/text/parse.h"

int iot_parse_slow_log(struct iot_parser *parser, char *rest)
{
	struct iotally_snapshot *snapshot = parser->snapshot;
	struct iot_slow_log *log = &snapshot->slow;
	uint64_t number;
	const struct iot_key keys[] = {
		{ "slow_ns", .number = &number },
		{ "logged", .number = &log->logged },
		{ "overwritten", .number = &number },
		{ "after", .number = &number, .optional = true },
		{ "skipped", .number = &number, .optional = true },
	};
	int size = iot_parse_keys("slow-log", rest, keys, ARRAY_SIZE(keys));

	if (size < 0)
		return -1;
	if (log->attrs)
		return iot_damaged("the snapshot has two slow-log records");
	log->attrs_size = size;
	log->attrs = iot_memdup(&snapshot->arena, rest, size);
	return log->attrs ? 0 : -1;
}

int iot_parse_slow_io(struct iot_parser *parser, char *rest)
{
	const struct iot_slow_log *log = &parser->snapshot->slow;
	struct iotally_slow_io io = { .attrs = rest };
	const char *text;
	uint64_t number;
	const struct iot_key keys[] = {
		{ "seq", .number = &io.seq },
		{ "time_ns", .number = &number },
		{ "realtime_ns", .number = &number },
		{ "id", .number = &io.id },
		{ "device", .text = &text },
		{ "op", .text = &text },
		{ "sector", .number = &number, .optional = true },
		{ "bytes", .number = &number, .optional = true },
		{ "queue", .number = &number, .optional = true },
		{ "latency_ns", .number = &number, .optional = true },
		{ "wait_ns", .number = &number, .optional = true },
		{ "service_ns", .number = &number, .optional = true },
		{ "errno", .number = &number, .optional = true },
		{ "cgroup_id", .number = &number, .optional = true },
	};
	int size = iot_parse_keys("slow-io", rest, keys, ARRAY_SIZE(keys));

	if (size < 0)
		return -1;
	if (!log->attrs)
		return iot_damaged("a slow-io record must follow a slow-log record");
	if (!io.seq || io.seq > (log->count ? log->ios[log->count - 1].seq - 1 : log->logged))
		return iot_damaged("slow I/O number %" PRIu64 " is out of order", io.seq);
	if (log->count == MAX_SLOW_IOS)
		return iot_too_many("slow I/Os", MAX_SLOW_IOS);
	io.attrs_size = size;
	return iot_slow_append(parser->snapshot, &io);
}
