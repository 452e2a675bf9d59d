// SPDX-License-Identifier: GPL-2.0
/* The summary of a window as JSON. */
#include "command.h"
#include "summary.h"
#include "values.h"

static struct json_object *json_buckets(const struct iotally_histogram *histogram,
					const struct iotally_field *field)
{
	int highest = iotally_histogram_highest(histogram);
	struct json_object *list = json_list();

	for (int bucket = iotally_histogram_lowest(histogram); bucket <= highest; bucket++) {
		uint64_t count = iotally_histogram_bucket(histogram, bucket);
		uint64_t edge = iotally_field_edge(field, bucket);
		struct json_object *pair;

		if (!count)
			continue;
		pair = json_append(list, json_list());
		json_append(pair, edge == UINT64_MAX ? NULL : json_count(edge));
		json_append(pair, json_count(count));
	}
	return list;
}

static struct json_object *json_histogram(const struct iotally_histogram *histogram,
					  const struct iotally_field *field)
{
	struct json_object *map = json_map();

	json_set(map, "count", json_count(iotally_histogram_count(histogram)));
	json_set(map, "sum", json_count(iotally_histogram_sum(histogram)));
	json_set(map, "mean", json_real(histogram_mean(histogram)));
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		json_set(map, percentiles[i].key,
			 json_real(histogram_percentile(histogram, percentiles[i].percent)));
	json_set(map, "buckets", json_buckets(histogram, field));
	return map;
}

void summary_json_values(struct json_object *map, const struct iotally_device *device, int queue)
{
	struct json_object *counters = json_set(map, "counters", json_map());
	struct json_object *histograms = json_set(map, "histograms", json_map());
	const struct iotally_field *field;

	for_each_field(field, device, queue) {
		const struct iotally_histogram *histogram = get_histogram(device, queue, field);
		const char *name = iotally_field_name(field);
		uint64_t value;

		if (get_value(device, queue, field, &value))
			json_set(counters, name, json_count(value));
		if (histogram)
			json_set(histograms, name, json_histogram(histogram, field));
	}
}

static struct json_object *json_queues(const struct iotally_device *device)
{
	struct json_object *list = json_list();

	for (unsigned int queue = 0; queue < iotally_device_nr_queues(device); queue++) {
		struct json_object *map = json_append(list, json_map());

		json_set(map, "queue", json_count(queue));
		if (iotally_device_is_disk(device))
			json_set(map, "mean_service_ns", json_real(queue_mean_ns(device, queue)));
		summary_json_values(map, device, queue);
	}
	return list;
}

struct json_object *summary_json(const struct summary *summary)
{
	struct json_object *document = json_document(), *list;
	const struct iotally_device *device;

	json_set(document, "realtime_ns", json_count(iotally_snapshot_realtime_ns(summary->window)));
	if (iotally_snapshot_elapsed_ns(summary->window))
		json_set(document, "elapsed_ns",
			 json_count(iotally_snapshot_elapsed_ns(summary->window)));
	list = json_set(document, "devices", json_list());
	for_each_selected(device, summary->window, summary->selection) {
		struct json_object *map = json_append(list, json_device(device));

		json_set(map, "elapsed_ns", json_count(iotally_device_elapsed_ns(device)));
		json_set(map, "resets", json_count(iotally_device_resets(device)));
		summary_json_values(map, device, WHOLE_DEVICE);
		if (summary->queues)
			json_set(map, "queues", json_queues(device));
	}
	return document;
}
