// SPDX-License-Identifier: GPL-2.0
/* Latency and throughput over time, in memory of a fixed size. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/disk.h"
#include "util/message.h"
#include "util/select.h"
#include "util/values.h"
#include "view/timeline.h"

/* The fields of a device that are drawn. */
struct drawn {
	const struct iotally_field *latencies[NR_OPERATIONS], *flows[NR_FLOWS];
};

static struct drawn choose_fields(const struct iotally_device *device)
{
	const struct iotally_field *field;
	struct drawn drawn = {};
	size_t nr_flows = 0;

	if (iotally_device_is_disk(device)) {
		for (enum operation op = 0; op < NR_OPERATIONS; op++)
			drawn.latencies[op] = operation_field(device, op, DISK_SERVICE);
		drawn.flows[0] = operation_field(device, OP_READ, DISK_BYTES);
		drawn.flows[1] = operation_field(device, OP_WRITE, DISK_BYTES);
		return drawn;
	}
	for_each_field(field, device, WHOLE_DEVICE) {
		if (iotally_field_kind(field) == IOTALLY_KIND_LATENCY && !drawn.latencies[0])
			drawn.latencies[0] = field;
		if (iotally_field_kind(field) == IOTALLY_KIND_COUNTER &&
		    iotally_field_unit(field) == IOTALLY_UNIT_BYTES && nr_flows < NR_FLOWS)
			drawn.flows[nr_flows++] = field;
	}
	return drawn;
}

/* Returns whether there is anything in it. */
static bool read_slice(struct slice *slice, const struct iotally_device *device,
		       const struct drawn *drawn)
{
	bool any = false;

	for (size_t i = 0; i < ARRAY_SIZE(drawn->latencies); i++) {
		const struct iotally_histogram *histogram;

		histogram = get_histogram(device, WHOLE_DEVICE, drawn->latencies[i]);
		if (!histogram)
			continue;
		any |= iotally_histogram_count(histogram) > 0;
		for (int bucket = iotally_histogram_lowest(histogram);
		     bucket <= iotally_histogram_highest(histogram); bucket++) {
			int row = fmin(fmax(bucket - FIRST_BUCKET, 0), NR_BUCKETS - 1);

			slice->counts[row] += iotally_histogram_bucket(histogram, bucket);
		}
	}
	for (size_t i = 0; i < NR_FLOWS; i++) {
		uint64_t bytes;

		iotally_device_value(device, drawn->flows[i], &bytes);
		slice->bytes[i] = bytes;
		any |= bytes > 0;
	}
	return any;
}

static void add_slice(struct slice *sum, const struct slice *slice)
{
	for (size_t i = 0; i < NR_BUCKETS; i++)
		sum->counts[i] += slice->counts[i];
	for (size_t i = 0; i < NR_FLOWS; i++)
		sum->bytes[i] += slice->bytes[i];
}

static char *name_of(const struct iotally_field *field)
{
	return field ? format_text("%s", iotally_field_name(field)) : NULL;
}

/* The device's panel, which is made if there is room. */
static struct panel *find_panel(struct timeline *timeline, const struct iotally_device *device,
				const struct drawn *drawn)
{
	struct panel *panel;

	for (size_t i = 0; i < timeline->nr_panels; i++)
		if (!strcmp(timeline->panels[i]->name, iotally_device_name(device)))
			return timeline->panels[i];
	if (timeline->nr_panels == MAX_PANELS) {
		timeline->left_some_out = true;
		return NULL;
	}

	panel = allocated(calloc(1, sizeof(*panel)));
	panel->name = format_text("%s", iotally_device_name(device));
	panel->label = device_label(device, WHOLE_DEVICE);
	panel->latency = iotally_device_is_disk(device) ? format_text("service time") :
							  name_of(drawn->latencies[0]);
	for (size_t i = 0; i < NR_FLOWS; i++)
		panel->flows[i] = name_of(drawn->flows[i]);
	timeline->panels[timeline->nr_panels++] = panel;
	return panel;
}

static void join_columns(struct timeline *timeline)
{
	for (size_t p = 0; p < timeline->nr_panels; p++) {
		struct slice *slices = timeline->panels[p]->slices;

		for (size_t i = 0; i < MAX_COLUMNS / 2; i++) {
			slices[i] = slices[2 * i];
			add_slice(&slices[i], &slices[2 * i + 1]);
		}
		memset(slices + MAX_COLUMNS / 2, 0, MAX_COLUMNS / 2 * sizeof(*slices));
	}
	for (size_t i = 1; i <= MAX_COLUMNS / 2; i++)
		timeline->edges_ns[i] = timeline->edges_ns[2 * i];
	timeline->nr_columns /= 2;
	timeline->stride *= 2;
}

/* A lone snapshot has no length of its own: its devices were reset at some time. */
static uint64_t length_ns(const struct timeline *timeline, const struct iotally_snapshot *window)
{
	uint64_t length = iotally_snapshot_elapsed_ns(window);
	const struct iotally_device *device;

	if (length || timeline->nr_intervals)
		return length;
	for_each_selected(device, window, timeline->selection)
		if (!iotally_device_is_idle(device) && iotally_device_elapsed_ns(device) > length)
			length = iotally_device_elapsed_ns(device);
	return length;
}

void timeline_add(const struct iotally_snapshot *window, void *data)
{
	struct timeline *timeline = data;
	uint64_t length = length_ns(timeline, window);
	const struct iotally_device *device;

	if (!timeline->nr_intervals) {
		timeline->stride = 1;
		timeline->began_realtime_ns = iotally_snapshot_realtime_ns(window) - length;
	}
	if (timeline->nr_intervals++ % timeline->stride == 0) {
		if (timeline->nr_columns == MAX_COLUMNS)
			join_columns(timeline);
		timeline->nr_columns++;
		timeline->edges_ns[timeline->nr_columns] = timeline->edges_ns[timeline->nr_columns - 1];
	}
	timeline->edges_ns[timeline->nr_columns] += length;

	for_each_selected(device, window, timeline->selection) {
		struct slice slice = {};
		struct panel *panel;
		struct drawn drawn;

		if (iotally_device_is_idle(device))
			continue;
		drawn = choose_fields(device);
		panel = read_slice(&slice, device, &drawn) ? find_panel(timeline, device, &drawn) : NULL;
		if (panel)
			add_slice(&panel->slices[timeline->nr_columns - 1], &slice);
	}
}

void timeline_clear(struct timeline *timeline)
{
	while (timeline->nr_panels) {
		struct panel *panel = timeline->panels[--timeline->nr_panels];

		for (size_t i = 0; i < NR_FLOWS; i++)
			free(panel->flows[i]);
		free(panel->latency);
		free(panel->label);
		free(panel->name);
		free(panel);
	}
}
