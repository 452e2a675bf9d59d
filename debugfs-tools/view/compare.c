// SPDX-License-Identifier: GPL-2.0
/* Two windows side by side, with the change in each figure. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/escape.h"
#include "util/json.h"
#include "util/message.h"
#include "util/select.h"
#include "util/table.h"
#include "util/units.h"
#include "util/values.h"
#include "view/compare.h"

/* A device in both windows, or in one of them. */
struct pair {
	const struct iotally_device *devices[NR_SIDES];
	/* Where its figures go: one of the two. */
	struct libscols_table *table;
	struct json_object *figures;
};

struct printer {
	const struct comparison *comparison;
	struct json_object *list;
	FILE *out;
};

static struct figure figure_text(double value, enum iotally_unit unit, bool whole)
{
	return whole && value >= 0 && value < 0x1p64 ? human_total(value, unit) : human(value, unit);
}

static void add_figure(struct pair *pair, const char *name, const char *aspect,
		       const double values[NR_SIDES], enum iotally_unit unit)
{
	double change = 100 * ratio(values[AFTER] - values[BEFORE], values[BEFORE]);
	bool whole = !*aspect || !strcmp(aspect, ".count");
	struct figure text = { "-" };
	char *key;

	if (!(values[BEFORE] > 0) && !(values[AFTER] > 0))
		return;
	key = format_text("%s%s", name, aspect);
	if (pair->figures) {
		struct json_object *map = json_set(pair->figures, key, json_map());

		json_set(map, "before", json_real(values[BEFORE]));
		json_set(map, "after", json_real(values[AFTER]));
		json_set(map, "change_percent", json_real(change));
	} else {
		if (!isnan(change))
			snprintf(text.text, sizeof(text.text), change ? "%+.1f%%" : "%.1f%%", change);
		table_add_row(pair->table, key, figure_text(values[BEFORE], unit, whole).text,
			      figure_text(values[AFTER], unit, whole).text,
			      values[BEFORE] == 0 ? "new" : text.text, NULL);
	}
	free(key);
}

static void add_histogram(struct pair *pair, struct scope scope, const struct iotally_field *field,
			  const char *name)
{
	double counts[NR_SIDES], means[NR_SIDES], points[NR_PERCENTILES][NR_SIDES];
	enum iotally_unit unit = iotally_field_unit(field);

	for (int side = 0; side < NR_SIDES; side++) {
		const struct iotally_device *device = pair->devices[side];
		const struct iotally_histogram *histogram = NULL;

		if (device)
			histogram = get_histogram(device, scope,
						  find_field(device, scope, iotally_field_name(field)));
		counts[side] = histogram ? (double)iotally_histogram_count(histogram) : NAN;
		means[side] = histogram_mean(histogram);
		for (size_t i = 0; i < NR_PERCENTILES; i++)
			points[i][side] = histogram_percentile(histogram, percentiles[i].percent);
	}
	add_figure(pair, name, ".count", counts, IOTALLY_UNIT_COUNT);
	add_figure(pair, name, ".mean", means, unit);
	for (size_t i = 0; i < NR_PERCENTILES; i++) {
		char aspect[16];

		snprintf(aspect, sizeof(aspect), ".%s", percentiles[i].key);
		add_figure(pair, name, aspect, points[i], unit);
	}
}

static void add_scalar(struct pair *pair, struct scope scope, const struct iotally_field *field,
		       const char *name)
{
	double totals[NR_SIDES], rates[NR_SIDES];

	for (int side = 0; side < NR_SIDES; side++) {
		const struct iotally_device *device = pair->devices[side];

		totals[side] = device ? value_of(device, scope, iotally_field_name(field)) : NAN;
		rates[side] = device ? per_second(device, totals[side]) : NAN;
	}
	add_figure(pair, name, "", totals, iotally_field_unit(field));
	/* Two runs are rarely of the same length. */
	if (iotally_field_kind(field) == IOTALLY_KIND_COUNTER)
		add_figure(pair, name, ".per_second", rates, iotally_field_unit(field));
}

/* The fields of one side, but for those that were shown with the side before. */
static void add_fields(struct pair *pair, int side, struct scope scope)
{
	const struct iotally_device *done = side == AFTER ? pair->devices[BEFORE] : NULL;
	const struct iotally_field *field;

	for_each_field(field, pair->devices[side], scope) {
		char *name;

		if (done && find_field(done, scope, iotally_field_name(field)))
			continue;
		name = qualified_name(field);
		if (iotally_field_is_histogram(field))
			add_histogram(pair, scope, field, name);
		else
			add_scalar(pair, scope, field, name);
		free(name);
	}
}

static void add_figures(struct pair *pair)
{
	const struct iotally_device *before = pair->devices[BEFORE], *after = pair->devices[AFTER];
	const double times[NR_SIDES] = {
		before ? (double)iotally_device_elapsed_ns(before) : NAN,
		after ? (double)iotally_device_elapsed_ns(after) : NAN,
	};

	add_figure(pair, "elapsed_ns", "", times, IOTALLY_UNIT_NS);
	for (int side = 0; side < NR_SIDES; side++) {
		if (!pair->devices[side])
			continue;
		add_fields(pair, side, WHOLE_DEVICE);
		if (!is_primary(pair->devices[side]))
			add_fields(pair, side, ALL_QUEUES);
	}
}

static char *side_label(const struct iotally_device *device)
{
	return device ? device_label(device, WHOLE_DEVICE) : format_text("none");
}

static void print_table(const struct printer *printer, struct pair *pair)
{
	static const char *const headings[] = { "FIGURE", "BEFORE", "AFTER", "CHANGE", NULL };
	char *before = side_label(pair->devices[BEFORE]), *after = side_label(pair->devices[AFTER]);
	char *title = strcmp(before, after) ? format_text("%s -> %s", before, after) :
					      format_text("%s", before);
	char *safe = escape(title, ESCAPE_TERMINAL);
	bool follows = false;

	fprintf(printer->out, "\n%s\n", safe);
	pair->table = table_new(headings, 1);
	add_figures(pair);
	table_print(pair->table, printer->out, &follows);
	free(safe);
	free(title);
	free(after);
	free(before);
}

static void print_pair(const struct printer *printer, const struct iotally_device *before,
		       const struct iotally_device *after)
{
	struct pair pair = { .devices = { before, after } };
	struct json_object *map;

	if (!printer->list) {
		print_table(printer, &pair);
		return;
	}
	map = json_append(printer->list, json_map());
	json_set(map, "before", before ? json_device(before) : NULL);
	json_set(map, "after", after ? json_device(after) : NULL);
	pair.figures = json_set(map, "figures", json_map());
	add_figures(&pair);
}

/* The same device in the window @other. The number of a dm device changes between boots. */
static const struct iotally_device *counterpart(const struct iotally_device *device,
						const struct iotally_snapshot *other)
{
	const char *dm_name = iotally_device_dm_name(device);
	const struct iotally_device *found;

	if (dm_name)
		for_each_selected(found, other, NULL)
			if (!strcmp(iotally_device_dm_name(found) ?: "", dm_name))
				return found;
	found = iotally_snapshot_find(other, iotally_device_name(device));
	return found && dm_name && iotally_device_dm_name(found) ? NULL : found;
}

/* The number of active devices on one side, and the last of them. */
static size_t count_active(const struct comparison *comparison, int side,
			   const struct iotally_device **last)
{
	const struct iotally_device *device;
	size_t count = 0;

	for_each_selected(device, comparison->windows[side], comparison->selection) {
		if (iotally_device_is_idle(device))
			continue;
		*last = device;
		count++;
	}
	return count;
}

static void print_pairs(const struct printer *printer)
{
	const struct comparison *comparison = printer->comparison;
	const struct iotally_device *before = NULL, *after = NULL;
	size_t nr_before = count_active(comparison, BEFORE, &before);
	size_t nr_after = count_active(comparison, AFTER, &after);

	/* One test on each of two disks. */
	if (nr_before == 1 && nr_after == 1) {
		print_pair(printer, before, after);
		return;
	}
	if (!nr_before && !nr_after && !printer->list)
		fputs("\nNo device counted anything.\n", printer->out);
	for_each_selected(before, comparison->windows[BEFORE], comparison->selection) {
		after = counterpart(before, comparison->windows[AFTER]);
		if (!is_quiet(before) || (after && !is_quiet(after)))
			print_pair(printer, before, after);
	}
	for_each_selected(after, comparison->windows[AFTER], comparison->selection) {
		before = counterpart(after, comparison->windows[BEFORE]);
		if (!is_quiet(after) &&
		    (!before || !iotally_selection_matches(comparison->selection, before)))
			print_pair(printer, NULL, after);
	}
}

void compare_print(const struct comparison *comparison, bool json, FILE *out)
{
	struct printer printer = { .comparison = comparison, .out = out };
	struct json_object *document = json ? json_document() : NULL;

	if (json)
		printer.list = json_set(document, "devices", json_list());
	for (int side = 0; !json && side < NR_SIDES; side++) {
		char *safe = escape(comparison->names[side], ESCAPE_TERMINAL);

		fprintf(out, "%s %s\n", side == BEFORE ? "Before:" : "After: ", safe);
		free(safe);
	}
	print_pairs(&printer);
	if (json)
		json_print(document, out);
}
