// SPDX-License-Identifier: GPL-2.0
/* A figure that is compared or tested. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "gate/measure.h"
#include "util/macros.h"
#include "util/message.h"

/* So many more failures in a hundred can move the 99th percentile. */
#define DISTORTING_PERCENT	1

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
	const struct known_field *known = measure->of_queues ? NULL : find_any_known_field(measure->field);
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
	double failed[NR_SIDES];

	if (measure->aspect < ASPECT_MEAN || measure->unit != IOTALLY_UNIT_NS)
		return 0;
	for (int side = 0; side < NR_SIDES; side++) {
		const struct iotally_device *device = pair->devices[side];

		if (!device || !source_of(device)->failed_percent)
			return 0;
		failed[side] = source_of(device)->failed_percent(device, pair->scopes[side], measure->field);
	}
	return failed[AFTER] - failed[BEFORE] >= DISTORTING_PERCENT ? failed[AFTER] : 0;
}
