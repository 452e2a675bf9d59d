// SPDX-License-Identifier: GPL-2.0
/* The parser and the reader. */
#include <sys/mman.h>
#include <unistd.h>

#include "helpers.h"

#define VALUES	"absent interrupts\nraw ios=18446744073709551615 depth=3 time=900\n" \
		"raw-buckets time -108=7 57=1\nbase ios=5\nqueue 1\nraw ios=9\n"

/* Checks a text that means ONE(VALUES). */
static void assert_values(const char *text)
{
	struct iotally_snapshot *snapshot = parse(text);

	assert_int_equal(value(snapshot, "sda", "ios"), UINT64_MAX);
	assert_int_equal(value(snapshot, "sda", "depth"), 3);
	assert_int_equal(value(snapshot, "sda", "size"), 0);
	assert_int_equal(value(snapshot, "sda", "interrupts"), ABSENT);
	assert_int_equal(value(snapshot, "sda", "nonesuch"), ABSENT);
	assert_int_equal(queue_ios(snapshot, 0), 0);
	assert_int_equal(queue_ios(snapshot, 1), 9);
	assert_int_equal(queue_ios(snapshot, 2), ABSENT);
	assert_int_equal(iotally_histogram_bucket(histogram_of(snapshot, "time"), -108), 7);
	assert_int_equal(iotally_histogram_count(histogram_of(snapshot, "time")), 8);
	assert_int_equal(iotally_histogram_sum(histogram_of(snapshot, "time")), 900);
	assert_string_equal(iotally_field_help(iotally_device_field(device_of(snapshot, "sda"), "ios")),
			    "I/Os, with  two spaces");
	iotally_snapshot_free(snapshot);
}

TEST(values_are_read)
{
	assert_values(ONE(VALUES));
}

TEST(fields_and_keys_are_described)
{
	struct iotally_snapshot *snapshot = parse(HEADER("a", 1000) SOURCE
		"device id=7 name=a%20b%25%1b source=1 enabled=0 time_ns=9 created_ns=2 resets=3 reset_ns=4 queues=1 colour=r%65d\n"
		"raw depth=1\nend devices=1\n");
	const struct iotally_device *device = device_of(snapshot, "a b%\033");
	const struct iotally_field *time = iotally_device_field(device, "time");

	assert_int_equal(iotally_device_id(device), 7);
	assert_int_equal(iotally_device_resets(device), 3);
	assert_int_equal(iotally_device_elapsed_ns(device), 7);
	assert_string_equal(iotally_device_attr(device, "colour"), "red");
	assert_string_equal(iotally_device_attr_key(device, 9), "colour");
	assert_null(iotally_device_attr_key(device, 10));
	assert_null(iotally_device_attr(device, "red"));
	assert_false(iotally_device_is_enabled(device));
	assert_int_equal(value(snapshot, "a b%\033", "depth"), ABSENT);

	assert_int_equal(iotally_source_nr_fields(iotally_snapshot_source(snapshot, 0)), 6);
	assert_int_equal(iotally_field_kind(time), IOTALLY_KIND_LATENCY);
	assert_int_equal(iotally_field_unit(time), IOTALLY_UNIT_NS);
	assert_int_equal(iotally_field_first_bucket(time), -176);
	assert_int_equal(iotally_field_event(time), -1);
	assert_int_equal(iotally_field_event(iotally_device_field(device, "ios")), 4);
	iotally_snapshot_free(snapshot);
}

TEST(what_a_later_module_adds_is_skipped)
{
	assert_values("iotally-snapshot version=1 load=a time_ns=1 realtime_ns=1 cpus=4\n"
		      "machine model=x\n" SOURCE
		      "field scope=device name=sketch kind=digest unit=ns\nhelp Not for ios\n"
		      "field scope=cpu name=ios kind=counter unit=count\n"
		      DEVICE(1, "sda") "zones 1 2 3\nraw sketch=x new=1\nraw-buckets sketch a=b\n"
		      "absent sketch\n" VALUES "end devices=1 sum=0\n");
}

TEST(a_trip_through_mail_changes_nothing)
{
	static const char *const ways[][2] = {
		{ "", "\r\n" }, { "", "\n\n" }, { "", "  \t\n" }, { "    ", "\n" }, { "> > ", " \r\n\r\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		char text[4096] = "Hello,\nthe device is slow:\n$ cat snapshot\n```\n";
		char lines[] = ONE(VALUES), *end = text + strlen(text);

		for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n"))
			end += sprintf(end, "%s%s%s", ways[i][0], line, ways[i][1]);
		assert_values(text);
	}
	assert_values("\xef\xbb\xbf" ONE(VALUES));
	assert_values(HEADER("a", 1) SOURCE DEVICE(1, "sda") VALUES "end devices=1");
}

TEST(damage_is_named_with_its_line)
{
	static const char *const cases[][2] = {
		{ ONE("raw ios=12x\n"), ":11: ios is '12x', not an unsigned" },
		{ ONE("raw ios=-1\n"), ":11: ios is '-1'" },
		{ ONE("raw ios=\n"), ":11: ios is ''" },
		{ ONE("raw ios=18446744073709551616\n"), ":11: ios is '18446744073709551616'" },
		{ ONE("raw ios 5\n"), ":11: 'ios' is not KEY=VALUE" },
		{ ONE("raw \xc2\xa0ios=5\n"), ":11: '\xc2\xa0ios=5' is not KEY=VALUE" },
		{ ONE("\xc2\xa0raw ios=5\n"), ":11: '\xc2\xa0raw' is not the type" },
		{ ONE("raw ios=1\nraw ios=1\n"), ":13: device sda, above this line, has ios twice" },
		{ ONE("raw ios=1\ndepth=2\n"), ":12: 'depth=2' continues a line that was wrapped" },
		{ ONE("absent ios\ndepth\n"), ":12: 'depth' continues a line" },
		{ ONE("raw-buckets time 58=1\n"), ":11: bucket '58' of time is not a number from -176" },
		{ ONE("raw-buckets ios 1=1\n"), ":11: 'ios' is not a histogram" },
		{ ONE("queue 2\n"), ":11: there is no queue 2" },
		{ ONE(DEVICE(1, "sdb")), ":11: device id 1 is not above" },
		{ ONE(DEVICE(2, "sdb")), ":12: the snapshot should have 1 devices, and has 2" },
		{ ONE(DEVICE(2, "a%0")), ":11: name has a bad escape" },
		{ ONE(DEVICE(2, "a%00")), ":11: name has a bad escape" },
		{ ONE("device id=2 name=sdb\n"), ":11: the device record lacks source=" },
		{ ONE("device id=2 id=3\n"), ":11: the device record has id= twice" },
		{ ONE(SOURCE), ":11: source 1 is described twice" },
		{ ONE("field name=late\n"), ":11: a field record must follow a source" },
		{ ONE(HEADER("a", 2)), ":11: the snapshot before this line has no end" },
		{ HEADER("a", 1) DEVICE(1, "sda"), ":2: source 1 has not been described" },
		{ HEADER("a", 1) "raw ios=1\n", ":2: a raw record must follow a device" },
		{ HEADER("a", 1) SOURCE "field scope=device name=ios kind=gauge unit=ns\n",
		  ":10: the field ios is described twice" },
		{ HEADER("a", 1) SOURCE "field scope=device name=A<b kind=gauge unit=ns\n",
		  ":10: 'A<b' is not a valid name" },
		{ HEADER("a", 1) SOURCE "field scope=device name=h kind=log2 unit=ns first=0 last=65\n",
		  ":10: bucket '65' of h" },
		{ SOURCE DEVICE(1, "sda"), ":9: no iotally-snapshot line comes before" },
		{ HEADER("a", 1) SOURCE, ":9: the snapshot is cut short" },
		{ "", "is empty" },
		{ "8 0 sda 1 2 3\n", "holds no snapshot" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_null(iotally_snapshot_parse(cases[i][0], strlen(cases[i][0])));
		assert_error(EBADMSG, cases[i][1]);
	}
}

TEST(another_version_is_refused)
{
	static const char *const texts[] = { "iotally-snapshot version=2\n",
					     "iotally-recording version=2\n" ONE("") };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_null(iotally_snapshot_parse(texts[i], strlen(texts[i])));
		assert_error(EPROTONOSUPPORT, "version 2 is unknown");
	}
}

/* Parse @head, then @count times @before, a number and @after, then @tail. */
static bool parses(const char *head, const char *before, const char *after, int count,
		   const char *tail)
{
	struct iotally_snapshot *snapshot;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	fputs(head, out);
	for (int i = 1; i <= count; i++)
		fprintf(out, "%s%07d%s", before, i, after);
	fputs(tail, out);
	fclose(out);
	snapshot = iotally_snapshot_parse(text, size);
	iotally_snapshot_free(snapshot);
	free(text);
	return snapshot;
}

TEST(limits_are_those_of_the_manual)
{
	static const struct {
		const char *head, *before, *after;
		int most;
		const char *tail, *error;
	} limits[] = {
		{ HEADER("a", 1), "source id=", " name=s\n", 1024, "end devices=0\n", "1024 sources" },
		{ HEADER("a", 1) "source id=1 name=s\n", "field name=f",
		  " scope=queue kind=gauge unit=ns\n", 1024, "end devices=0\n", "1024 fields" },
		{ HEADER("a", 1) SOURCE, "device id=",
		  " name=d source=1 enabled=1 time_ns=1 created_ns=1 resets=0 reset_ns=1\n",
		  262144, "end devices=262144\n", "262144 devices" },
		{ HEADER("a", 1), "", " ", (128 << 10) / 8, "\nend devices=0\n", "128 KiB" },
		{ "", "", "\n", (64 << 10) / 8, ONE(""), "64 KiB" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		assert_true(parses(limits[i].head, limits[i].before, limits[i].after, limits[i].most,
				   limits[i].tail));
		assert_false(parses(limits[i].head, limits[i].before, limits[i].after,
				    limits[i].most + 1, limits[i].tail));
		assert_error(EFBIG, limits[i].error);
	}
}

/* The number of whole snapshots in @size bytes of @text and then @zeros, or -1. */
static int count_snapshots(const char *text, size_t size, size_t zeros, bool *cut_short)
{
	int fd = memfd_create("recording", 0), count = 0, ret;
	struct iotally_reader *reader = iotally_reader_new(fd, "recording");
	struct iotally_snapshot *snapshot;

	assert_int_equal(pwrite(fd, text, size, 0), size);
	assert_int_equal(ftruncate(fd, size + zeros), 0);
	for (; (ret = iotally_reader_next(reader, &snapshot)) > 0; count++)
		iotally_snapshot_free(snapshot);
	*cut_short = iotally_reader_is_cut_short(reader);
	iotally_reader_free(reader);
	close(fd);
	return ret ?: count;
}

TEST(a_recording_may_be_cut_at_any_byte)
{
	const char text[] = ONE(VALUES) ONE(VALUES);
	const size_t one = strlen(ONE(VALUES));
	bool cut_short;

	for (size_t size = 0; size <= 2 * one; size++) {
		/* The last newline does not matter. */
		int whole = (size + 1) / one;

		assert_int_equal(count_snapshots(text, size, 0, &cut_short), whole ?: -1);
		if (whole)
			assert_int_equal(cut_short, size % one && (size + 1) % one);
	}
}

TEST(a_crash_may_leave_zeros_at_the_end)
{
	const char text[] = ONE(VALUES) ONE(VALUES);
	const size_t one = strlen(ONE(VALUES));
	bool cut_short;

	assert_int_equal(count_snapshots(text, one, 300000, &cut_short), 1);
	assert_true(cut_short);
	assert_int_equal(count_snapshots(text, one + 200, 4096, &cut_short), 1);
	assert_true(cut_short);
	assert_int_equal(count_snapshots(text, 0, 300000, &cut_short), -1);
	assert_error(EBADMSG, "recording:1: this is binary data");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_are_read),
		cmocka_unit_test(fields_and_keys_are_described),
		cmocka_unit_test(what_a_later_module_adds_is_skipped),
		cmocka_unit_test(a_trip_through_mail_changes_nothing),
		cmocka_unit_test(damage_is_named_with_its_line),
		cmocka_unit_test(another_version_is_refused),
		cmocka_unit_test(limits_are_those_of_the_manual),
		cmocka_unit_test(a_recording_may_be_cut_at_any_byte),
		cmocka_unit_test(a_crash_may_leave_zeros_at_the_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
