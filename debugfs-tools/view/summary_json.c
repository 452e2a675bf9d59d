// SPDX-License-Identifier: GPL-2.0
/* The summary of a window as JSON. */
#include "util/select.h"
#include "util/values.h"
#include "view/summary.h"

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

static void set_values(struct json_object *map, const struct iotally_device *device, int queue)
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
		set_values(map, device, queue);
	}
	return list;
}

struct json_object *summary_json_root(uint64_t realtime_ns, uint64_t elapsed_ns)
{
	struct json_object *document = json_document();

	json_set(document, "realtime_ns", json_count(realtime_ns));
	if (elapsed_ns)
		json_set(document, "elapsed_ns", json_count(elapsed_ns));
	json_set(document, "devices", json_list());
	return document;
}

struct json_object *summary_json_device(const struct iotally_device *device, bool queues)
{
	struct json_object *map = json_device(device);

	json_set(map, "elapsed_ns", json_count(iotally_device_elapsed_ns(device)));
	json_set(map, "resets", json_count(iotally_device_resets(device)));
	set_values(map, device, WHOLE_DEVICE);
	/* A driver's queues hold what its own fields do not. */
	if (queues || !iotally_device_is_disk(device))
		json_set(map, "queues", json_queues(device));
	return map;
}

struct json_object *summary_json(const struct summary *summary)
{
	const struct iotally_snapshot *window = summary->window;
	const struct iotally_device *device;
	struct json_object *document;

	document = summary_json_root(iotally_snapshot_realtime_ns(window),
				     iotally_snapshot_elapsed_ns(window));
	for_each_selected(device, window, summary->selection)
		json_append(json_object_object_get(document, "devices"),
			    summary_json_device(device, summary->queues));
	return document;
}
