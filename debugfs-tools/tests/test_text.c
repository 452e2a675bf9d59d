// SPDX-License-Identifier: GPL-2.0
/* How the command writes and reads numbers and names. */
#include <math.h>

#include "helpers.h"
#include "source/disk/columns.h"
#include "util/escape.h"

TEST(figures_have_three_digits)
{
	static const struct {
		double value;
		enum iotally_unit unit;
		const char *text;
	} cases[] = {
		{ 0, IOTALLY_UNIT_NS, "0" }, { 999, IOTALLY_UNIT_NS, "999ns" },
		{ 82657, IOTALLY_UNIT_NS, "82.7us" }, { 999600, IOTALLY_UNIT_NS, "1.00ms" },
		{ 9996000, IOTALLY_UNIT_NS, "10.0ms" }, { 7200e9, IOTALLY_UNIT_NS, "120m" },
		{ 4096, IOTALLY_UNIT_BYTES, "4KiB" }, { 4096000, IOTALLY_UNIT_BYTES, "3.91MiB" },
		{ 1000, IOTALLY_UNIT_BYTES, "0.98KiB" }, { 0x1p64, IOTALLY_UNIT_BYTES, "16EiB" },
		{ 12345, IOTALLY_UNIT_COUNT, "12.3k" }, { 1 / 3600.0, IOTALLY_UNIT_COUNT, "0.0003" },
		{ NAN, IOTALLY_UNIT_COUNT, "-" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(human(cases[i].value, cases[i].unit).text, cases[i].text);
}

TEST(no_column_outgrows_its_width)
{
	for (const struct column *column = disk_columns; column->name; column++) {
		assert_in_range(strlen(column->name), 1, column->width);
		for (double value = column->format == FORMAT_REAL ? 1e-4 : 1; value < 1e18; value *= 1.003)
			assert_in_range(strlen(column_text(column, value).text), 1, column->width);
	}
}

TEST(durations_have_units)
{
	static const char *const bad[] = { "", ".", "s", "-1", "1e3", "0x10", "nan", "1,5", "1 s",
					   "0.0.f500", "1.2.3", "999999d" };
	uint64_t ns;

	assert_true(parse_duration("2", &ns) && ns == 2000000000);
	assert_true(parse_duration(".1", &ns) && ns == 100000000);
	assert_true(parse_duration("10ms", &ns) && ns == 10000000);
	assert_true(parse_duration("1.5m", &ns) && ns == 90000000000);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_duration(bad[i], &ns));
}

TEST(text_stays_text)
{
	static const struct {
		enum escape_style style;
		const char *text, *safe;
	} cases[] = {
		{ ESCAPE_TERMINAL, "a\033[2J\n\x7f", "a\\x1b[2J\\x0a\\x7f" },
		{ ESCAPE_TERMINAL, "\xc3\xa9", "\\xc3\\xa9" },
		{ ESCAPE_UTF8, "\xc3\xa9\xf0\x9f\x92\xbe", "\xc3\xa9\xf0\x9f\x92\xbe" },
		/* A C1 control, an overlong form, a surrogate, a bidi override, a cut character. */
		{ ESCAPE_UTF8, "\xc2\x9b", "\\xc2\\x9b" },
		{ ESCAPE_UTF8, "\xe0\x83\xa9", "\\xe0\\x83\\xa9" },
		{ ESCAPE_UTF8, "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ ESCAPE_UTF8, "\xe2\x80\xae", "\\xe2\\x80\\xae" },
		{ ESCAPE_UTF8, "\xe2\x82", "\\xe2\\x82" },
		{ ESCAPE_XML, "<a b='&'>\1", "&#60;a b=&#39;&#38;&#39;&#62;\\x01" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *safe = escape(cases[i].text, cases[i].style);

		assert_string_equal(safe, cases[i].safe);
		free(safe);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(figures_have_three_digits),
		cmocka_unit_test(no_column_outgrows_its_width),
		cmocka_unit_test(durations_have_units),
		cmocka_unit_test(text_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
