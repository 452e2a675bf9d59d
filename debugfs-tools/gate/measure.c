// SPDX-License-Identifier: GPL-2.0
/* A figure that is compared or tested. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "gate/measure.h"
#include "source/disk.h"
#include "util/macros.h"
#include "util/message.h"

/* So many more failures in a hundred can move the 99th percentile. */
#define DISTORTING_PERCENT	1

/* The words for a family follow the operation's name. */
static const struct disk_name {
	const char *name, *words;
	bool is_family;
} disk_names[] = {
	{ DISK_IOS, "I/Os", true },
	{ DISK_BYTES, "bytes", true },
	{ DISK_ERRORS, "errors", true },
	{ DISK_LATENCY, "latency", true },
	{ DISK_WAIT, "wait time", true },
	{ DISK_SERVICE, "service time", true },
	{ DISK_SIZE, "size", true },
	{ "throttled_ns", "time throttled", true },
	{ DISK_BUSY, "busy time", false },
	{ DISK_QUEUED, "time in the queue", false },
	{ DISK_REFUSED, "refused attempts", false },
	{ DISK_IN_FLIGHT, "I/Os in flight at the end", false },
	{ DISK_OLDEST_IN_FLIGHT, "oldest I/O in flight at the end", false },
	{ DISK_PENDING, "I/Os pending at the end", false },
	{ DISK_OLDEST_PENDING, "oldest pending I/O at the end", false },
	{ DISK_FROZEN, "time frozen at the end", false },
	{ "latency_untimed", "I/Os without a latency", false },
	{ "bios_chained", "chained bios", false },
};

/* The operation that a field is named after, or NR_OPERATIONS. */
static enum operation operation_of(const char *name)
{
	enum operation op = 0;

	while (op < NR_OPERATIONS && (strncmp(name, operation_names[op], strlen(operation_names[op])) ||
				      name[strlen(operation_names[op])] != '_'))
		op++;
	return op;
}

static const struct disk_name *find_disk_name(const char *name)
{
	bool is_family = operation_of(name) < NR_OPERATIONS;

	for (size_t i = 0; i < ARRAY_SIZE(disk_names); i++)
		if (disk_names[i].is_family == is_family &&
		    !strcmp(disk_names[i].name, is_family ? strchr(name, '_') + 1 : name))
			return &disk_names[i];
	return NULL;
}

bool counts_errors(const struct iotally_field *field)
{
	return is_in_family(field, DISK_ERRORS) || !strcmp(iotally_field_name(field), DISK_ERRORS);
}

bool is_disk_field(const char *name)
{
	return find_disk_name(name);
}

static struct scope scope_of(const struct measure *measure, const struct pair *pair, int side)
{
	bool is_device = pair->scopes[side].kind == IOTALLY_SCOPE_DEVICE;

	return measure->of_queues && is_device ? ALL_QUEUES : pair->scopes[side];
}

const struct iotally_field *measure_field(const struct measure *measure, const struct pair *pair,
					  int side)
{
	const struct iotally_device *device = pair->devices[side];

	return device ? find_field(device, scope_of(measure, pair, side), measure->field) : NULL;
}

double measure_value(const struct measure *measure, const struct pair *pair, int side)
{
	const struct iotally_field *field = measure_field(measure, pair, side);
	const struct iotally_device *device = pair->devices[side];
	struct scope scope = scope_of(measure, pair, side);
	const struct iotally_histogram *histogram;

	if (!field && device && measure->aspect == ASPECT_VALUE && !strcmp(measure->field, ELAPSED))
		return iotally_device_elapsed_ns(device);
	if (!field)
		return NAN;
	if (measure->aspect == ASPECT_VALUE)
		return real_value(device, scope, field);
	if (measure->aspect == ASPECT_RATE)
		return per_second(device, real_value(device, scope, field));
	histogram = get_histogram(device, scope, field);
	if (measure->aspect == ASPECT_COUNT)
		return histogram ? (double)iotally_histogram_count(histogram) : NAN;
	if (measure->aspect == ASPECT_MEAN)
		return histogram_mean(histogram);
	return histogram_percentile(histogram, measure->percent);
}

enum iotally_unit measure_unit(const struct measure *measure)
{
	return measure->aspect == ASPECT_COUNT ? IOTALLY_UNIT_COUNT : measure->unit;
}

struct figure measure_text(const struct measure *measure, double value)
{
	bool whole = measure->aspect == ASPECT_VALUE || measure->aspect == ASPECT_COUNT;

	if (whole && value >= 0 && value < 0x1p64)
		return human_total(value, measure_unit(measure));
	return human(value, measure_unit(measure));
}

struct figure change_text(const double values[NR_SIDES])
{
	double change = 100 * ratio(values[AFTER] - values[BEFORE], values[BEFORE]);
	struct figure figure = { "-" };

	if (!isnan(change))
		snprintf(figure.text, sizeof(figure.text), change ? "%+.1f%%" : "%.1f%%", change);
	return values[BEFORE] == 0 && values[AFTER] > 0 ? (struct figure){ "new" } : figure;
}

char *measure_words(const struct measure *measure)
{
	static const char *const aspects[] = { "", " per second", ", count", ", mean", ", maximum" };
	const struct disk_name *known = measure->of_queues ? NULL : find_disk_name(measure->field);
	bool is_family = known && known->is_family;
	char percentile[32];

	snprintf(percentile, sizeof(percentile), ", p%g", measure->percent);
	return format_text("%s%s%s%s", is_family ? operation_names[operation_of(measure->field)] : "",
			   is_family ? " " : "", known ? known->words : measure->field,
			   measure->aspect == ASPECT_PERCENTILE && measure->percent < 100 ?
			   percentile : aspects[measure->aspect]);
}

double failures_that_distort(const struct measure *measure, const struct pair *pair)
{
	enum operation op = operation_of(measure->field);
	double failed[NR_SIDES];

	if (op == NR_OPERATIONS || measure->aspect < ASPECT_MEAN || measure->unit != IOTALLY_UNIT_NS)
		return 0;
	for (int side = 0; side < NR_SIDES; side++) {
		const struct iotally_device *device = pair->devices[side];

		if (!device)
			return 0;
		failed[side] = 100 * ratio(operation_value_in(device, pair->scopes[side], op, DISK_ERRORS),
					   operation_value_in(device, pair->scopes[side], op, DISK_IOS));
	}
	return failed[AFTER] - failed[BEFORE] >= DISTORTING_PERCENT ? failed[AFTER] : 0;
}
