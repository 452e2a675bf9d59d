// SPDX-License-Identifier: GPL-2.0
/* Reading a device's values for display. */
#include <math.h>
#include <stdio.h>

#include "util/message.h"
#include "util/units.h"
#include "util/values.h"

const char *const operation_names[NR_OPERATIONS] = {
	[OP_READ] = "read",
	[OP_WRITE] = "write",
	[OP_DISCARD] = "discard",
	[OP_FLUSH] = "flush",
};

const struct percentile percentiles[NR_PERCENTILES] = {
	{ "p50", 50 }, { "p90", 90 }, { "p99", 99 }, { "p99_9", 99.9 }, { "max", 100 },
};

static enum iotally_scope scope_of(int queue)
{
	return queue == WHOLE_DEVICE ? IOTALLY_SCOPE_DEVICE : IOTALLY_SCOPE_QUEUE;
}

const struct iotally_field *next_field(const struct iotally_device *device, int queue,
				       size_t *index)
{
	const struct iotally_field *field;

	while ((field = iotally_source_field(iotally_device_source(device), (*index)++)))
		if (iotally_field_scope(field) == scope_of(queue))
			break;
	return field;
}

bool get_value(const struct iotally_device *device, int queue, const struct iotally_field *field,
	       uint64_t *value)
{
	bool present = false;
	uint64_t part;

	if (queue == WHOLE_DEVICE)
		return iotally_device_value(device, field, value);
	if (queue != ALL_QUEUES)
		return iotally_device_queue_value(device, queue, field, value);
	*value = 0;
	for (unsigned int i = 0; i < iotally_device_nr_queues(device); i++) {
		present = iotally_device_queue_value(device, i, field, &part);
		*value += part;
	}
	return present;
}

const struct iotally_histogram *get_histogram(const struct iotally_device *device, int queue,
					      const struct iotally_field *field)
{
	static struct iotally_histogram *histogram;
	bool present = false;

	histogram = histogram ?: must(iotally_histogram_new());
	iotally_histogram_clear(histogram);
	if (queue == WHOLE_DEVICE)
		present = iotally_histogram_add(histogram, device, field);
	else if (queue != ALL_QUEUES)
		present = iotally_histogram_add_queue(histogram, device, queue, field);
	else
		for (unsigned int i = 0; i < iotally_device_nr_queues(device); i++)
			present = iotally_histogram_add_queue(histogram, device, i, field);
	return present ? histogram : NULL;
}

static double real_value(const struct iotally_device *device, int queue,
			 const struct iotally_field *field)
{
	uint64_t value;

	return get_value(device, queue, field, &value) ? (double)value : NAN;
}

const struct iotally_field *find_field(const struct iotally_device *device, int queue,
				       const char *name)
{
	return iotally_source_find(iotally_device_source(device), scope_of(queue), name);
}

double value_of(const struct iotally_device *device, int queue, const char *name)
{
	return real_value(device, queue, find_field(device, queue, name));
}

const struct iotally_field *operation_field(const struct iotally_device *device,
					    enum operation operation, const char *suffix)
{
	char name[64];

	snprintf(name, sizeof(name), "%s_%s", operation_names[operation], suffix);
	return iotally_device_field(device, name);
}

double operation_value(const struct iotally_device *device, enum operation operation,
		       const char *suffix)
{
	return real_value(device, WHOLE_DEVICE, operation_field(device, operation, suffix));
}

double per_second(const struct iotally_device *device, double value)
{
	return ratio(value * NSEC_PER_SEC, iotally_device_elapsed_ns(device));
}

double histogram_mean(const struct iotally_histogram *histogram)
{
	if (!histogram)
		return NAN;
	return ratio(iotally_histogram_sum(histogram), iotally_histogram_count(histogram));
}

double histogram_percentile(const struct iotally_histogram *histogram, double percent)
{
	if (!histogram || !iotally_histogram_count(histogram))
		return NAN;
	return iotally_histogram_percentile(histogram, percent);
}

double queue_mean_ns(const struct iotally_device *device, int queue)
{
	double timed = value_of(device, queue, "ios") - value_of(device, queue, "untimed");

	return timed > 0 ? value_of(device, queue, "service_ns") / timed : NAN;
}

bool is_quiet(const struct iotally_device *device)
{
	return iotally_device_is_idle(device) && iotally_device_is_enabled(device);
}

char *qualified_name(const struct iotally_field *field)
{
	return format_text("%s%s", iotally_field_scope(field) == IOTALLY_SCOPE_QUEUE ? "queues." : "",
			   iotally_field_name(field));
}

char *device_label(const struct iotally_device *device, int queue)
{
	const char *dm_name = iotally_device_dm_name(device);
	char place[32] = "";

	if (queue == ALL_QUEUES)
		snprintf(place, sizeof(place), " queues");
	else if (queue != WHOLE_DEVICE)
		snprintf(place, sizeof(place), " queue %d", queue);
	return format_text("%s%s%s%s%s%s", iotally_device_name(device),
			   dm_name ? " (" : "", dm_name ?: "", dm_name ? ")" : "", place,
			   iotally_device_is_enabled(device) ? "" : " (disabled)");
}
