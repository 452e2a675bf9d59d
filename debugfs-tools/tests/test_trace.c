// SPDX-License-Identifier: GPL-2.0
/* The lines of iotally trace, and the sizes that it and iotally profile take. */
#include <errno.h>
#include <time.h>

#include "helpers.h"
#include "trace/filter.h"
#include "trace/format.h"
#include "util/json.h"
#include "util/units.h"

/* On 1 January 1970, at 01:02:03. */
static const struct completion usual = {
	.time_ns = 5, .realtime_ns = 3723000045999, .id = 3, .sector = 2048, .wait_ns = 499,
	.latency_ns = 150000000,
	.service_ns = 12999500, .queue = 1, .bytes = 4096, .op = "read", .device = "nvme0n1",
	.pid = 812, .comm = "postgres", .cgroup = "/system.slice/db.service",
};

static void assert_line(const struct trace_format *format, const struct completion *io,
			const char *wanted)
{
	char line[1024] = "";
	FILE *out = fmemopen(line, sizeof(line), "w");

	format->completion(io, out);
	fclose(out);
	assert_string_equal(line, wanted);
}

TEST(a_line_has_every_field)
{
	assert_line(&trace_text, &usual,
		    "01:02:03.000045 nvme0n1   read           2048    4096   1    150.000   0.000     13.000 ok         812 postgres        /system.slice/db.service\n");
	assert_line(&trace_json, &usual,
		    "{\"version\":1,\"type\":\"io\",\"time_ns\":5,\"realtime_ns\":3723000045999,\"device\":\"nvme0n1\",\"id\":3,\"op\":\"read\",\"sector\":2048,\"bytes\":4096,\"queue\":1,\"latency_ns\":150000000,\"wait_ns\":499,\"service_ns\":12999500,\"error\":null,\"cgroup\":\"/system.slice/db.service\",\"pid\":812,\"command\":\"postgres\"}\n");
}

TEST(unknown_values_are_absent_and_names_stay_text)
{
	const struct completion io = {
		.latency_ns = -1, .wait_ns = -1, .service_ns = -1, .queue = -1, .status = -EIO,
		.op = "flush", .device = "a\"\033\n",
	};

	assert_line(&trace_text, &io,
		    "00:00:00.000000 a\"\\x1b\\x0a flush             -       0   -          -       -          - EIO          - -               -\n");
	assert_line(&trace_json, &io,
		    "{\"version\":1,\"type\":\"io\",\"time_ns\":0,\"realtime_ns\":0,\"device\":\"a\\\"\\\\x1b\\\\x0a\",\"id\":0,\"op\":\"flush\",\"sector\":null,\"bytes\":0,\"queue\":null,\"latency_ns\":null,\"wait_ns\":null,\"service_ns\":null,\"error\":\"EIO\",\"cgroup\":null,\"pid\":null,\"command\":null}\n");
}

TEST(long_values_push_the_columns_apart)
{
	struct completion io = usual;

	io.sector = INT64_MAX;
	io.service_ns = INT64_MAX;
	io.bytes = UINT32_MAX;
	assert_line(&trace_text, &io,
		    "01:02:03.000045 nvme0n1   read    9223372036854775807 4294967295   1    150.000   0.000 9223372036854.776 ok         812 postgres        /system.slice/db.service\n");
}

TEST(a_submitter_cannot_choose_what_a_line_says)
{
	struct completion io = usual;
	char path[5001] = "", *text;
	struct json_object *object;
	size_t size;
	FILE *out;

	snprintf(io.comm, sizeof(io.comm), "a\"\n\033[2J");
	io.cgroup = "/a\\x2db\"\t";
	assert_line(&trace_text, &io,
		    "01:02:03.000045 nvme0n1   read           2048    4096   1    150.000   0.000     13.000 ok         812 a\"\\x0a\\x1b[2J   /a\\x2db\"\\x09\n");

	io.cgroup = memset(path, '\001', sizeof(path) - 1);
	out = open_memstream(&text, &size);
	trace_json.completion(&io, out);
	fclose(out);
	object = json_tokener_parse(text);
	assert_string_equal(json_object_get_string(json_object_object_get(object, "command")),
			    "a\"\\x0a\\x1b[2J");
	assert_int_equal(json_object_get_string_len(json_object_object_get(object, "cgroup")),
			 5000 * strlen("\\x01"));
	json_object_put(object);
	free(text);
}

TEST(slow_means_latency_or_else_service_time)
{
	char *filter = NULL;

	filter_slower_than(&filter, 5);
	assert_string_equal(filter, "(latency_ns > 5 || service_ns > 5)");
}

TEST(sizes_are_powers_of_1024)
{
	static const char *const wrong[] = { "", "k", "-1", "1.5M", "4x", "4kk", "16E", "1 k" };
	uint64_t size;

	assert_true(parse_size("4096", &size) && size == 4096);
	assert_true(parse_size("16k", &size) && size == 16384);
	assert_true(parse_size("8MiB", &size) && size == 8388608);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_false(parse_size(wrong[i], &size));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_has_every_field),
		cmocka_unit_test(unknown_values_are_absent_and_names_stay_text),
		cmocka_unit_test(long_values_push_the_columns_apart),
		cmocka_unit_test(a_submitter_cannot_choose_what_a_line_says),
		cmocka_unit_test(slow_means_latency_or_else_service_time),
		cmocka_unit_test(sizes_are_powers_of_1024),
	};

	setenv("TZ", "UTC", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
