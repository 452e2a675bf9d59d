// SPDX-License-Identifier: GPL-2.0
/* The summary of a window as tables. */
#include <stdlib.h>

#include "util/macros.h"
#include "util/select.h"
#include "util/table.h"
#include "util/units.h"
#include "util/values.h"
#include "view/summary.h"

/* The fields of an operation that have a column in the first table. */
static const char *const operation_columns[] = { "ios", "bytes", "errors" };

struct tables {
	const struct summary *summary;
	struct libscols_table *operations, *histograms, *counters, *queues;
};

static struct figure total(const struct iotally_device *device, int queue,
			   const struct iotally_field *field)
{
	uint64_t value;

	if (!get_value(device, queue, field, &value))
		return (struct figure){ "-" };
	return human_total(value, iotally_field_unit(field));
}

static struct figure queue_total(const struct iotally_device *device, int queue, const char *name)
{
	return total(device, queue, find_field(device, queue, name));
}

static void add_operations(struct tables *tables, const struct iotally_device *device,
			   const char *label)
{
	for (enum operation op = 0; op < NR_OPERATIONS; op++) {
		double ios = operation_value(device, op, "ios");
		double bytes = operation_value(device, op, "bytes");
		struct figure cells[ARRAY_SIZE(operation_columns)];

		if (op > OP_WRITE && !(ios > 0) && !tables->summary->zeros)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
			cells[i] = total(device, WHOLE_DEVICE,
					 operation_field(device, op, operation_columns[i]));
		table_add_row(tables->operations, label, operation_names[op],
			      cells[0].text, cells[1].text, cells[2].text,
			      human(per_second(device, ios), IOTALLY_UNIT_COUNT).text,
			      human(per_second(device, bytes), IOTALLY_UNIT_BYTES).text,
			      human(iotally_device_elapsed_ns(device), IOTALLY_UNIT_NS).text, NULL);
	}
}

static bool has_own_column(const struct iotally_device *device, const struct iotally_field *field)
{
	for (enum operation op = 0; op < NR_OPERATIONS; op++)
		for (size_t i = 0; i < ARRAY_SIZE(operation_columns); i++)
			if (field == operation_field(device, op, operation_columns[i]))
				return true;
	return false;
}

static void add_histogram(struct tables *tables, const char *label,
			  const struct iotally_field *field,
			  const struct iotally_histogram *histogram)
{
	enum iotally_unit unit = iotally_field_unit(field);
	struct libscols_line *row;

	row = table_add_row(tables->histograms, label, iotally_field_name(field),
			    human_total(iotally_histogram_count(histogram), IOTALLY_UNIT_COUNT).text,
			    human(histogram_mean(histogram), unit).text, NULL);
	for (size_t i = 0; i < NR_PERCENTILES; i++) {
		double value = histogram_percentile(histogram, percentiles[i].percent);

		table_set_cell(row, scols_line_get_ncells(row) - NR_PERCENTILES + i,
			       human(value, unit).text);
	}
}

static void add_counter(struct tables *tables, const struct iotally_device *device,
			const char *label, const struct iotally_field *field, uint64_t value)
{
	enum iotally_unit unit = iotally_field_unit(field);
	bool is_gauge = iotally_field_kind(field) == IOTALLY_KIND_GAUGE;

	table_add_row(tables->counters, label, iotally_field_name(field),
		      human_total(value, unit).text,
		      is_gauge ? "" : human(per_second(device, value), unit).text, NULL);
}

/* A disk has dozens of fields that are rarely anything but zero; a driver chose its own. */
static void add_fields(struct tables *tables, const struct iotally_device *device, int queue)
{
	bool is_disk = iotally_device_is_disk(device), zeros = tables->summary->zeros || !is_disk;
	char *label = device_label(device, queue);
	const struct iotally_field *field;

	if (is_disk)
		add_operations(tables, device, label);
	for_each_field(field, device, queue) {
		const struct iotally_histogram *histogram = get_histogram(device, queue, field);
		uint64_t value;

		if (histogram) {
			if (zeros || iotally_histogram_count(histogram))
				add_histogram(tables, label, field, histogram);
		} else if (get_value(device, queue, field, &value) && (zeros || value) &&
			   !(is_disk && has_own_column(device, field))) {
			add_counter(tables, device, label, field, value);
		}
	}
	free(label);
}

static void add_disk_queues(struct tables *tables, const struct iotally_device *device)
{
	int nr_queues = iotally_device_nr_queues(device);
	char *label = device_label(device, WHOLE_DEVICE);
	double all = 0;

	for (int queue = 0; queue < nr_queues; queue++)
		all += value_of(device, queue, "ios");
	for (int queue = 0; queue < nr_queues; queue++)
		table_add_row(tables->queues, label, human_total(queue, IOTALLY_UNIT_COUNT).text,
			      queue_total(device, queue, "ios").text,
			      human_percent(ratio(100 * value_of(device, queue, "ios"), all)).text,
			      queue_total(device, queue, "bytes").text,
			      human(queue_mean_ns(device, queue), IOTALLY_UNIT_NS).text,
			      queue_total(device, queue, "in_flight").text, NULL);
	free(label);
}

static void add_device(struct tables *tables, const struct iotally_device *device)
{
	add_fields(tables, device, WHOLE_DEVICE);
	if (iotally_device_is_disk(device)) {
		if (tables->summary->queues)
			add_disk_queues(tables, device);
	} else if (tables->summary->queues) {
		for (unsigned int queue = 0; queue < iotally_device_nr_queues(device); queue++)
			add_fields(tables, device, queue);
	} else {
		add_fields(tables, device, ALL_QUEUES);
	}
}

void summary_print(const struct summary *summary, FILE *out)
{
	static const char *const operations[] = {
		"DEVICE", "OP", "IOS", "BYTES", "ERRORS", "IOS/S", "BYTES/S", "TIME", NULL
	};
	static const char *const histograms[] = {
		"DEVICE", "HISTOGRAM", "COUNT", "MEAN", "P50", "P90", "P99", "P99.9", "MAX", NULL
	};
	static const char *const counters[] = { "DEVICE", "COUNTER", "VALUE", "PER_SECOND", NULL };
	static const char *const queues[] = {
		"DEVICE", "QUEUE", "IOS", "SHARE", "BYTES", "MEAN_SERVICE", "IN_FLIGHT", NULL
	};
	struct tables tables = {
		.summary = summary,
		.operations = table_new(operations, 2),
		.histograms = table_new(histograms, 2),
		.counters = table_new(counters, 2),
		.queues = table_new(queues, 1),
	};
	const struct iotally_device *device;
	bool printed = false;

	for_each_selected(device, summary->window, summary->selection)
		if (!summary->active_only || !is_quiet(device))
			add_device(&tables, device);

	table_print(tables.operations, out, &printed);
	table_print(tables.histograms, out, &printed);
	table_print(tables.counters, out, &printed);
	table_print(tables.queues, out, &printed);
	if (!printed)
		fputs("No device counted anything.\n", out);
}
