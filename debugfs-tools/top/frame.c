// SPDX-License-Identifier: GPL-2.0
/* Choose the devices of a frame, and build the rest from them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "select/scopes.h"
#include "select/select.h"
#include "top/frame.h"
#include "util/message.h"

/* What decides a device's place in the table. */
struct ranked {
	const struct iotally_device *device;
	bool is_troubled;
	double load;
};

double device_figure(const struct iotally_device *device, const struct column *column)
{
	double value = column_value(column, device, WHOLE_DEVICE);

	/* A disabled device is not known to be idle. */
	return !value && !iotally_device_is_enabled(device) ? NAN : value;
}

bool is_troubled(const struct iotally_device *device)
{
	struct trouble troubles[MAX_TROUBLES] = {};
	bool any = false;

	source_of(device)->top->find_troubles(device, troubles);
	for (size_t i = 0; i < MAX_TROUBLES; i++) {
		any |= troubles[i].sentence != NULL;
		free(troubles[i].sentence);
	}
	return any;
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return b->is_troubled - a->is_troubled ?:
	       (a->load < b->load) - (a->load > b->load) ?:
	       compare_devices(a->device, b->device);
}

static bool is_chosen(const struct iotally_device *device, const struct choices *choices)
{
	return choices->device && !strcmp(choices->device, iotally_device_name(device));
}

/* Fill @frame's devices, and @counted with those whose cgroups are wanted. */
static void choose_devices(struct frame *frame, const struct choices *choices,
			   const struct iotally_device **counted, size_t room)
{
	const struct column *load = find_column(frame->source->top->columns, frame->source->top->load);
	struct ranked *ranked = allocated(calloc(room, sizeof(*ranked)));
	const struct iotally_device *device;

	for_each_selected(device, frame->window, choices->selection) {
		if (source_of(device) != frame->source)
			continue;
		if (!choices->device || is_chosen(device, choices))
			*counted++ = device;
		/* In steps of ten, so that equally busy devices do not keep changing places. */
		if (!is_quiet(device) || choices->names_devices || is_chosen(device, choices))
			ranked[frame->nr_devices++] = (struct ranked){
				device, is_troubled(device), round(fmax(device_figure(device, load), 0) / 10)
			};
		else
			frame->nr_idle++;
	}
	qsort(ranked, frame->nr_devices, sizeof(*ranked), compare_ranked);
	frame->devices = allocated(calloc(room, sizeof(*frame->devices)));
	for (size_t i = 0; i < frame->nr_devices; i++)
		frame->devices[i] = ranked[i].device;
	free(ranked);
}

struct frame frame_build(const struct iotally_snapshot *window, const struct choices *choices,
			 const struct pressures *pressures)
{
	struct frame frame = {
		.source = choices->source, .window = window, .pressure = pressure_of(pressures, "/")
	};
	size_t room = iotally_snapshot_nr_devices(window) + 1;
	const struct iotally_device **counted = allocated(calloc(room, sizeof(*counted)));
	struct usage *usages;

	say_missing_scopes(window, IOTALLY_CGROUPS);
	choose_devices(&frame, choices, counted, room);
	usages = list_usages(counted);
	frame.source->top->weigh(window, counted, usages);
	frame.rows = rows_build(usages, choices, pressures);
	frame_add_notes(&frame, choices);
	free(usages);
	free(counted);
	return frame;
}

void frame_free(struct frame *frame)
{
	free(frame->devices);
	rows_free(&frame->rows);
	lines_free(&frame->alerts);
	lines_free(&frame->hints);
	*frame = (struct frame){};
}
