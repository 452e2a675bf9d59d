// SPDX-License-Identifier: GPL-2.0
/* Differences and sums. */
#include "helpers.h"

#define EARLIER	ONE("raw ios=100 depth=9 time=1000\nraw-buckets time -108=10 -100=1\n" \
		    "base ios=60 time=400\nbase-buckets time -108=4 -100=1\n" \
		    "queue 1\nraw ios=100\nbase ios=60\n")
#define LATER(load, device, values)	HEADER(load, 3000) SOURCE device values "end devices=1\n"
#define SDA_LATER			DEVICE_AT(1, "sda", 3000, 100, 2500)

/* The operands are freed first, since a window must not depend on them. */
static struct iotally_snapshot *between(const char *first, const char *second)
{
	struct iotally_snapshot *earlier = parse(first), *later = parse(second);
	struct iotally_snapshot *window = iotally_window_between(earlier, later);

	iotally_snapshot_free(earlier);
	iotally_snapshot_free(later);
	return window;
}

static uint64_t elapsed(const struct iotally_snapshot *window, const char *name)
{
	return iotally_device_elapsed_ns(device_of(window, name));
}

TEST(since_reset_subtracts_the_baseline)
{
	struct iotally_snapshot *snapshot = parse(EARLIER);
	struct iotally_snapshot *window = iotally_window_since_reset(snapshot);

	iotally_snapshot_free(snapshot);
	assert_int_equal(value(window, "sda", "ios"), 40);
	assert_int_equal(value(window, "sda", "depth"), 9);
	assert_int_equal(queue_ios(window, 1), 40);
	assert_int_equal(iotally_histogram_count(histogram_of(window, "time")), 6);
	assert_int_equal(iotally_histogram_highest(histogram_of(window, "time")), -108);
	assert_int_equal(elapsed(window, "sda"), 600);
	iotally_snapshot_free(window);
}

TEST(a_reset_does_not_disturb_a_window)
{
	struct iotally_snapshot *window = between(EARLIER, LATER("a", SDA_LATER,
		"raw ios=150 depth=2 time=1700\nraw-buckets time -108=10 -100=3\nbase ios=149\n"));

	assert_int_equal(value(window, "sda", "ios"), 50);
	assert_int_equal(value(window, "sda", "depth"), 2);
	assert_int_equal(value(window, "sda", "time"), 700);
	assert_int_equal(iotally_histogram_lowest(histogram_of(window, "time")), -100);
	assert_int_equal(elapsed(window, "sda"), 2000);
	/* The queue's counter has gone, which must not make it negative. */
	assert_int_equal(queue_ios(window, 1), 0);
	iotally_snapshot_free(window);
}

TEST(a_new_device_counts_from_zero_over_the_whole_interval)
{
	static const char *const texts[] = {
		LATER("a", DEVICE_AT(2, "sda", 3000, 2999, 2999), "raw ios=5\n"),
		LATER("reloaded", DEVICE_AT(1, "sda", 3000, 2999, 2999), "raw ios=5\n"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct iotally_snapshot *window = between(EARLIER, texts[i]);

		assert_int_equal(iotally_snapshot_nr_devices(window), 1);
		assert_int_equal(value(window, "sda", "ios"), 5);
		assert_int_equal(elapsed(window, "sda"), 2000);
		iotally_snapshot_free(window);
	}
}

TEST(a_counter_that_was_absent_has_no_difference)
{
	struct iotally_snapshot *window = between(ONE("absent ios depth\n"),
		LATER("a", SDA_LATER, "absent time\nraw ios=7 depth=1\n"));

	assert_int_equal(value(window, "sda", "ios"), ABSENT);
	assert_int_equal(value(window, "sda", "time"), ABSENT);
	assert_int_equal(value(window, "sda", "depth"), 1);
	iotally_snapshot_free(window);
}

TEST(snapshots_must_be_in_order)
{
	assert_null(between(LATER("a", SDA_LATER, ""), EARLIER));
	assert_error(EINVAL, "older");
}

TEST(shared_interrupts_leave_a_disk_idle)
{
	static const char *const texts[] = { ONE("raw interrupts=5\n"), ONE("raw depth=1\n") };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct iotally_snapshot *snapshot = parse(texts[i]);

		assert_int_equal(iotally_device_is_idle(device_of(snapshot, "sda")), i == 0);
		iotally_snapshot_free(snapshot);
	}
}

TEST(a_sum_keeps_devices_that_came_and_went)
{
	struct iotally_snapshot *first = parse(HEADER("a", 1000) SOURCE
		DEVICE(1, "gone") "raw ios=1\n"
		DEVICE(2, "sda") "raw ios=10 depth=4\nraw-buckets time 0=1\nend devices=2\n");
	struct iotally_snapshot *second = parse(HEADER("b", 1000) SOURCE
		DEVICE(1, "sda") "raw ios=20 depth=1\nraw-buckets time 0=2\n"
		DEVICE(2, "new") "raw ios=3\nend devices=2\n");
	struct iotally_snapshot *sum = iotally_window_sum(first, second);

	iotally_snapshot_free(first);
	iotally_snapshot_free(second);
	assert_int_equal(iotally_snapshot_nr_devices(sum), 3);
	assert_int_equal(iotally_snapshot_nr_sources(sum), 1);
	assert_int_equal(value(sum, "gone", "ios"), 1);
	assert_int_equal(value(sum, "new", "ios"), 3);
	assert_int_equal(value(sum, "sda", "ios"), 30);
	assert_int_equal(value(sum, "sda", "depth"), 1);
	assert_int_equal(iotally_histogram_bucket(histogram_of(sum, "time"), 0), 3);
	assert_int_equal(elapsed(sum, "sda"), 1800);
	iotally_snapshot_free(sum);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(since_reset_subtracts_the_baseline),
		cmocka_unit_test(a_reset_does_not_disturb_a_window),
		cmocka_unit_test(a_new_device_counts_from_zero_over_the_whole_interval),
		cmocka_unit_test(a_counter_that_was_absent_has_no_difference),
		cmocka_unit_test(snapshots_must_be_in_order),
		cmocka_unit_test(shared_interrupts_leave_a_disk_idle),
		cmocka_unit_test(a_sum_keeps_devices_that_came_and_went),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
