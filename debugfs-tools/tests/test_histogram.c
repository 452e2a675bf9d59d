// SPDX-License-Identifier: GPL-2.0
/* Edges and percentiles. */
#include <math.h>

#include "helpers.h"

static uint64_t percentile(const char *text, const char *field, double percent)
{
	struct iotally_snapshot *snapshot = parse(text);
	uint64_t result = iotally_histogram_percentile(histogram_of(snapshot, field), percent);

	iotally_snapshot_free(snapshot);
	return result;
}

/* The values are those of bc: e(l(2) * i / 8) * 10^9. */
TEST(edges_are_eighths_of_octaves_of_a_second)
{
	struct iotally_snapshot *snapshot = parse(ONE(""));
	const struct iotally_field *time = iotally_device_field(device_of(snapshot, "sda"), "time");
	const struct iotally_field *size = iotally_device_field(device_of(snapshot, "sda"), "size");

	assert_int_equal(iotally_field_edge(time, -177), 0);
	assert_int_equal(iotally_field_edge(time, -176), 238);
	assert_int_equal(iotally_field_edge(time, -108), 86317);
	assert_int_equal(iotally_field_edge(time, 0), 1000000000);
	assert_int_equal(iotally_field_edge(time, 1), 1090507733);
	assert_int_equal(iotally_field_edge(time, 56), 128000000000);
	assert_int_equal(iotally_field_edge(time, 57), UINT64_MAX);
	assert_int_equal(iotally_field_edge(size, 0), 1);
	assert_int_equal(iotally_field_edge(size, 32), 4294967296);
	assert_int_equal(iotally_field_edge(size, 33), UINT64_MAX);
	iotally_snapshot_free(snapshot);
}

TEST(ranks_are_exact_at_the_boundary)
{
	const char *text = ONE("raw-buckets size 9=500 10=490 11=9 12=1\n");

	assert_int_equal(percentile(text, "size", 0), 512);
	assert_int_equal(percentile(text, "size", 50), 512);
	assert_int_equal(percentile(text, "size", 50.01), 1024);
	assert_int_equal(percentile(text, "size", 99), 1024);
	assert_int_equal(percentile(text, "size", 99.9), 2048);
	assert_int_equal(percentile(text, "size", 100), 4096);
	assert_int_equal(percentile(ONE("raw-buckets size 9=18446744073709551614 12=1\n"), "size", 100),
			 4096);
}

TEST(the_buckets_at_the_ends_have_values)
{
	assert_int_equal(percentile(ONE("raw-buckets time -108=1\n"), "time", 50), 82657);
	assert_int_equal(percentile(ONE("raw-buckets time -176=1\n"), "time", 50), 119);
	assert_int_equal(percentile(ONE("raw-buckets time 57=1\n"), "time", 50), 128000000000);
	assert_int_equal(percentile(ONE("raw-buckets size 33=1\n"), "size", 50), 4294967296);
	assert_int_equal(percentile(ONE(""), "time", 50), 0);
}

/* The samples ascend from 300 ns to 100 s, so sample k - 1 is the true k-th per mille. */
TEST(percentiles_are_within_the_stated_error)
{
	enum { SAMPLES = 1000 };
	char text[8192] = HEADER("a", 1) SOURCE DEVICE(1, "sda") "raw-buckets time";
	char *end = text + strlen(text);
	double samples[SAMPLES];
	int counts[256] = {};

	for (int i = 0; i < SAMPLES; i++) {
		samples[i] = 300 * pow(100e9 / 300, i / (SAMPLES - 1.0));
		counts[176 + (int)ceil(8 * log2(samples[i] / 1e9))]++;
	}
	for (int i = 0; i <= 233; i++)
		end += sprintf(end, " %d=%d", i - 176, counts[i]);
	sprintf(end, "\nend devices=1\n");

	for (int k = 1; k <= SAMPLES; k++)
		assert_true(fabs(percentile(text, "time", k / 10.0) - samples[k - 1]) <=
			    0.045 * samples[k - 1] + 0.5);
}

TEST(only_histograms_of_one_shape_are_merged)
{
	struct iotally_snapshot *snapshot = parse(ONE("raw time=10\nraw-buckets time -3=2 4=1\n"));
	const struct iotally_device *device = device_of(snapshot, "sda");
	struct iotally_histogram *histogram = histogram_of(snapshot, "time");

	assert_true(iotally_histogram_add(histogram, device, iotally_device_field(device, "time")));
	assert_false(iotally_histogram_add(histogram, device, iotally_device_field(device, "size")));
	assert_false(iotally_histogram_add(histogram, device, iotally_device_field(device, "ios")));
	assert_false(iotally_histogram_add(histogram, device, NULL));
	assert_int_equal(iotally_histogram_count(histogram), 6);
	assert_int_equal(iotally_histogram_sum(histogram), 20);
	assert_int_equal(iotally_histogram_lowest(histogram), -3);
	assert_int_equal(iotally_histogram_highest(histogram), 4);
	assert_int_equal(iotally_histogram_bucket(histogram, 100000), 0);
	iotally_snapshot_free(snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(edges_are_eighths_of_octaves_of_a_second),
		cmocka_unit_test(ranks_are_exact_at_the_boundary),
		cmocka_unit_test(the_buckets_at_the_ends_have_values),
		cmocka_unit_test(percentiles_are_within_the_stated_error),
		cmocka_unit_test(only_histograms_of_one_shape_are_merged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
