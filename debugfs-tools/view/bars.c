// SPDX-License-Identifier: GPL-2.0
/* Histograms as bars in the terminal. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/escape.h"
#include "util/table.h"
#include "util/units.h"
#include "view/bars.h"

/* Latency buckets are joined, up to an octave, until a chart has no more rows than this. */
#define MAX_ROWS	16
#define MAX_JOINED	8
/* For all bars of a row. With 10-digit counts, the row is 80 wide. */
#define BARS_WIDTH	40

struct chart {
	const struct iotally_field *field;
	/* Row r holds the buckets from (r - 1) * joined + 1 to r * joined. */
	int joined, first_row, last_row;
};

static int row_of(const struct chart *chart, int bucket)
{
	return ceil((double)bucket / chart->joined);
}

static uint64_t row_count(const struct chart *chart, const struct series *series, int row)
{
	uint64_t count = 0;

	for (int i = 0; i < chart->joined; i++)
		count += iotally_histogram_bucket(series->histogram, row * chart->joined - i);
	return count;
}

/* Returns false if there is nothing to show. */
static bool choose_rows(struct chart *chart, const struct series *series, size_t nr_series)
{
	int limit = iotally_field_kind(chart->field) == IOTALLY_KIND_LATENCY ? MAX_JOINED : 1;
	int lowest = INT_MAX, highest = INT_MIN;

	for (size_t i = 0; i < nr_series; i++) {
		lowest = fmin(lowest, iotally_histogram_lowest(series[i].histogram));
		highest = fmax(highest, iotally_histogram_highest(series[i].histogram));
	}
	for (chart->joined = 1;; chart->joined *= 2) {
		chart->first_row = row_of(chart, lowest);
		chart->last_row = row_of(chart, highest);
		if (chart->last_row - chart->first_row < MAX_ROWS || chart->joined == limit)
			return lowest <= highest;
	}
}

/* Any count above zero shows, since the rare slow I/O is what one looks for. */
static void set_bar(struct libscols_line *row, size_t column, double share, int width)
{
	/* U+258F to U+2588: one to eight eighths of a cell. */
	static const char *const blocks[] = {
		"", "\u258f", "\u258e", "\u258d", "\u258c", "\u258b", "\u258a", "\u2589", "\u2588"
	};
	char bar[BARS_WIDTH * sizeof("\u2588")] = "", *end = bar;

	for (int eighths = ceil(share * width * 8); eighths > 0; eighths -= 8)
		end = stpcpy(end, locale_is_utf8() ? blocks[eighths < 8 ? eighths : 8] : "#");
	table_set_cell(row, column, bar);
}

static struct figure edge_text(const struct chart *chart, int row)
{
	uint64_t edge = iotally_field_edge(chart->field, row * chart->joined);

	if (edge == UINT64_MAX)
		return (struct figure){ "inf" };
	return human(edge, iotally_field_unit(chart->field));
}

static void add_series(const struct chart *chart, struct libscols_table *table, size_t column,
		       const struct series *series, int width)
{
	uint64_t most = 1;

	for (int row = chart->first_row; row <= chart->last_row; row++)
		if (row_count(chart, series, row) > most)
			most = row_count(chart, series, row);
	for (int row = chart->first_row; row <= chart->last_row; row++) {
		struct libscols_line *line = scols_table_get_line(table, row - chart->first_row);
		uint64_t count = row_count(chart, series, row);

		table_set_cell(line, column, human_total(count, IOTALLY_UNIT_COUNT).text);
		set_bar(line, column + 1, (double)count / most, width);
	}
}

void bars_print(const char *title, const struct iotally_field *field, const struct series *series,
		size_t nr_series, bool *follows)
{
	static const char *const headings[] = { "above", "up to", NULL };
	struct chart chart = { .field = field };
	int width = BARS_WIDTH / nr_series;
	struct libscols_table *table;
	char *safe;

	if (!choose_rows(&chart, series, nr_series))
		return;
	table = table_new(headings, 0);
	for (size_t i = 0; i < nr_series; i++) {
		table_add_wide_column(table, series[i].name, SCOLS_FL_RIGHT, 8);
		table_add_wide_column(table, "", 0, width);
	}
	for (int row = chart.first_row; row <= chart.last_row; row++)
		table_add_row(table, edge_text(&chart, row - 1).text, edge_text(&chart, row).text,
			      NULL);
	for (size_t i = 0; i < nr_series; i++)
		add_series(&chart, table, 2 + 2 * i, &series[i], width);

	safe = escape(title, ESCAPE_TERMINAL);
	printf("%s%s\n", *follows ? "\n" : "", safe);
	free(safe);
	*follows = false;
	table_print(table, stdout, follows);
}
