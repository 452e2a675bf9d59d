// SPDX-License-Identifier: GPL-2.0
/* Two windows side by side, with the change in each figure and a list of what got worse. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/compare.h"
#include "gate/measure.h"
#include "util/escape.h"
#include "util/message.h"
#include "util/table.h"

/* A little more than one bucket of a latency histogram. */
#define NOTABLE_RATIO		1.1
/* The maximum is a single I/O. */
#define NOTABLE_MAX_RATIO	2

/* Where the figures of a pair go: into the two tables, or into the map. */
struct sheet {
	const struct pair *pair;
	struct libscols_table *all, *worse;
	struct json_object *figures;
	bool got_worse;
};

static bool is_worse(const struct measure *measure, enum field_role role, const double values[NR_SIDES])
{
	double before = values[BEFORE], after = values[AFTER];

	/* A time that is missing after is worse too: that I/O did not happen, or never ended. */
	if (measure->aspect >= ASPECT_MEAN)
		return measure->unit == IOTALLY_UNIT_NS && before > 0 &&
		       !(after <= before * (measure->percent == 100 ? NOTABLE_MAX_RATIO : NOTABLE_RATIO));
	if (measure->aspect == ASPECT_RATE)
		return role == ROLE_WORK && before > 0 && !(after * NOTABLE_RATIO >= before);
	if (role == ROLE_ERRORS)
		return after > 0 && !(after <= before);
	if (role == ROLE_AGE)
		return after >= STALL_NS && !(after <= before * NOTABLE_RATIO);
	return false;
}

static const struct iotally_device *either_device(const struct pair *pair)
{
	return pair->devices[AFTER] ?: pair->devices[BEFORE];
}

/* Such as the wait, which latency holds. The list of what got worse has only the whole. */
static bool is_part_of_another(const struct pair *pair, const char *name)
{
	const struct known_field *known = find_known_field(source_of(either_device(pair)), name);
	bool is_part = known && known->part_of;
	char *whole;

	if (!is_part)
		return false;
	whole = format_text("%.*s%s", (int)(strlen(name) - strlen(known->name)), name, known->part_of);
	for (int side = 0; side < NR_SIDES; side++)
		is_part &= !pair->devices[side] || find_field(pair->devices[side], pair->scopes[side], whole);
	free(whole);
	return is_part;
}

/* @field is NULL for the elapsed time. */
static void put_figure(struct sheet *sheet, const char *key, const struct measure *measure,
		       const struct iotally_field *field, const double values[NR_SIDES])
{
	struct figure before = measure_text(measure, values[BEFORE]), change = change_text(values);
	struct figure after = measure_text(measure, values[AFTER]);
	bool worse = field && is_worse(measure, field_role(either_device(sheet->pair), field), values);
	struct json_object *map;

	if (!(values[BEFORE] > 0) && !(values[AFTER] > 0))
		return;
	sheet->got_worse |= worse;
	if (sheet->figures) {
		map = json_set(sheet->figures, key, json_map());
		json_set(map, "before", json_real(values[BEFORE]));
		json_set(map, "after", json_real(values[AFTER]));
		json_set(map, "change_percent",
			 json_real(100 * ratio(values[AFTER] - values[BEFORE], values[BEFORE])));
		json_set(map, "worse", json_flag(worse));
		if (failures_that_distort(measure, sheet->pair))
			json_set(map, "distorted", json_flag(true));
		return;
	}
	table_add_row(sheet->all, key, before.text, after.text, change.text,
		      failures_that_distort(measure, sheet->pair) ? "(includes failures)" : "", NULL);
	if (worse && !is_part_of_another(sheet->pair, measure->field)) {
		char *words = measure_words(measure);

		table_add_row(sheet->worse, words, before.text, after.text,
			      isnan(values[AFTER]) ? "missing" : change.text, NULL);
		free(words);
	}
}

static void add_figure(struct sheet *sheet, const struct iotally_field *field, enum aspect aspect,
		       const char *suffix, double percent)
{
	const struct measure measure = {
		.field = iotally_field_name(field),
		.of_queues = iotally_field_scope(field) == IOTALLY_SCOPE_QUEUE,
		.unit = iotally_field_unit(field),
		.aspect = aspect,
		.percent = percent,
	};
	const double values[NR_SIDES] = {
		measure_value(&measure, sheet->pair, BEFORE), measure_value(&measure, sheet->pair, AFTER),
	};
	char *key = format_text("%s%s%s%s", measure.of_queues ? "queues." : "", measure.field,
				*suffix ? "." : "", suffix);

	put_figure(sheet, key, &measure, field, values);
	free(key);
}

static void add_field(struct sheet *sheet, const struct iotally_field *field)
{
	if (iotally_field_is_histogram(field)) {
		add_figure(sheet, field, ASPECT_COUNT, "count", 0);
		add_figure(sheet, field, ASPECT_MEAN, "mean", 0);
		for (size_t i = 0; i < NR_PERCENTILES; i++)
			add_figure(sheet, field, ASPECT_PERCENTILE, percentiles[i].key, percentiles[i].percent);
		return;
	}
	add_figure(sheet, field, ASPECT_VALUE, "", 0);
	/* Two runs are rarely of the same length. */
	if (iotally_field_kind(field) == IOTALLY_KIND_COUNTER)
		add_figure(sheet, field, ASPECT_RATE, "per_second", 0);
}

/* The fields of one side, but for those that were shown with the side before. */
static void add_fields(struct sheet *sheet, int side, struct scope scope)
{
	const struct iotally_device *done = side == AFTER ? sheet->pair->devices[BEFORE] : NULL;
	const struct iotally_field *field;

	for_each_field(field, sheet->pair->devices[side], scope)
		if (!done || !find_field(done, scope, iotally_field_name(field)))
			add_field(sheet, field);
}

static void add_figures(struct sheet *sheet)
{
	const struct measure elapsed = { .field = ELAPSED, .unit = IOTALLY_UNIT_NS };
	const struct pair *pair = sheet->pair;
	const double times[NR_SIDES] = {
		measure_value(&elapsed, pair, BEFORE), measure_value(&elapsed, pair, AFTER),
	};

	put_figure(sheet, ELAPSED, &elapsed, NULL, times);
	for (int side = 0; side < NR_SIDES; side++) {
		if (!pair->devices[side])
			continue;
		add_fields(sheet, side, pair->scopes[side]);
		if (!is_primary(pair->devices[side]) && !is_child(pair))
			add_fields(sheet, side, ALL_QUEUES);
	}
}

static void print_line(const char *heading, const char *text, FILE *out)
{
	char *safe = escape(text, ESCAPE_TERMINAL);

	fprintf(out, "%s%s\n", heading, safe);
	free(safe);
}

static void print_pair(const struct pair *pair, FILE *out)
{
	static const char *const all[] = { "FIGURE", "BEFORE", "AFTER", "CHANGE", "", NULL };
	static const char *const worse[] = { "WORSE", "BEFORE", "AFTER", "CHANGE", NULL };
	struct sheet sheet = { .pair = pair, .all = table_new(all, 1), .worse = table_new(worse, 1) };
	char *label = pair_label(pair, true);
	bool follows = false;

	print_line("\n", label, out);
	add_figures(&sheet);
	table_print(sheet.all, out, &follows);
	table_print(sheet.worse, out, &follows);
	free(label);
}

void compare_print(const struct comparison *comparison, FILE *out)
{
	struct pairs pairs = make_pairs(comparison, false);

	print_line("Before: ", comparison->names[BEFORE], out);
	print_line("After:  ", comparison->names[AFTER], out);
	if (!pairs.count)
		fputs("\nNo device counted anything.\n", out);
	for (size_t i = 0; i < pairs.count; i++)
		print_pair(&pairs.items[i], out);
	free(pairs.items);
}

/* The map of a child, in the list of its kind in the map of its device. */
static struct json_object *add_child(struct json_object *parent, const struct pair *pair)
{
	int side = pair->devices[AFTER] ? AFTER : BEFORE;
	bool is_cgroup = pair->scopes[side].kind == IOTALLY_SCOPE_CGROUP;
	const char *key = is_cgroup ? "cgroups" : "partitions";
	struct json_object *list = json_list_at(parent, key);
	struct json_object *map = json_append(list, json_map());

	json_set(map, is_cgroup ? "path" : "name", json_text(child_name(pair, side)));
	return map;
}

struct json_object *compare_json(const struct comparison *comparison)
{
	struct json_object *document = json_document(), *device = NULL, *map;
	struct pairs pairs = make_pairs(comparison, false);

	json_list_at(document, disk_source.list);
	for (const struct pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
		struct sheet sheet = { .pair = pair };

		if (is_child(pair)) {
			map = add_child(device, pair);
		} else {
			device = json_append(json_list_at(document, source_of(either_device(pair))->list),
					     json_map());
			map = device;
			json_set(map, "before", pair->devices[BEFORE] ? json_device(pair->devices[BEFORE]) : NULL);
			json_set(map, "after", pair->devices[AFTER] ? json_device(pair->devices[AFTER]) : NULL);
		}
		sheet.figures = json_set(map, "figures", json_map());
		add_figures(&sheet);
		json_set(map, "worse", json_flag(sheet.got_worse));
	}
	free(pairs.items);
	return document;
}
