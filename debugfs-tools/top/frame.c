// SPDX-License-Identifier: GPL-2.0
/* Choose the disks of a frame, and build the rest from them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/measure.h"
#include "select/scopes.h"
#include "select/select.h"
#include "top/frame.h"
#include "util/message.h"

/* What decides a disk's place in the table. */
struct ranked {
	const struct iotally_device *disk;
	bool is_troubled;
	double utilisation;
};

double disk_figure(const struct iotally_device *disk, const char *name)
{
	const struct column **columns = columns_parse(name, "");
	double value = column_value(columns[0], disk, WHOLE_DEVICE);

	free(columns);
	/* A disabled disk is not known to be idle. */
	return !value && !iotally_device_is_enabled(disk) ? NAN : value;
}

bool is_troubled(const struct iotally_device *disk)
{
	return oldest_io_ns(disk) >= STALL_NS || disk_figure(disk, "frozen") > 0 ||
	       disk_figure(disk, "errs") > 0;
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return b->is_troubled - a->is_troubled ?:
	       (a->utilisation < b->utilisation) - (a->utilisation > b->utilisation) ?:
	       compare_devices(a->disk, b->disk);
}

static bool is_chosen(const struct iotally_device *disk, const struct choices *choices)
{
	return choices->disk && !strcmp(choices->disk, iotally_device_name(disk));
}

/* Fill @frame's disks, and @counted with those whose cgroups are wanted. */
static void choose_disks(struct frame *frame, const struct choices *choices,
			 const struct iotally_device **counted, size_t room)
{
	struct ranked *ranked = allocated(calloc(room, sizeof(*ranked)));
	const struct iotally_device *disk;

	for_each_selected(disk, frame->window, choices->selection) {
		if (!iotally_device_is_disk(disk))
			continue;
		if (!choices->disk || is_chosen(disk, choices))
			*counted++ = disk;
		/* In steps of ten, so that equally busy disks do not keep changing places. */
		if (!is_quiet(disk) || choices->names_devices || is_chosen(disk, choices))
			ranked[frame->nr_disks++] = (struct ranked){
				disk, is_troubled(disk), round(fmax(disk_figure(disk, "%util"), 0) / 10)
			};
		else
			frame->nr_idle++;
	}
	qsort(ranked, frame->nr_disks, sizeof(*ranked), compare_ranked);
	frame->disks = allocated(calloc(room, sizeof(*frame->disks)));
	for (size_t i = 0; i < frame->nr_disks; i++)
		frame->disks[i] = ranked[i].disk;
	free(ranked);
}

struct frame frame_build(const struct iotally_snapshot *window, const struct choices *choices,
			 const struct pressures *pressures)
{
	struct frame frame = { .window = window, .pressure = pressure_of(pressures, "/") };
	size_t room = iotally_snapshot_nr_devices(window) + 1;
	const struct iotally_device **counted = allocated(calloc(room, sizeof(*counted)));
	struct usage *usages;

	say_missing_scopes(window, IOTALLY_CGROUPS);
	choose_disks(&frame, choices, counted, room);
	usages = stack_usages(window, counted);
	frame.rows = rows_build(usages, choices, pressures);
	frame_add_notes(&frame, choices);
	free(usages);
	free(counted);
	return frame;
}

void frame_free(struct frame *frame)
{
	free(frame->disks);
	rows_free(&frame->rows);
	lines_free(&frame->alerts);
	lines_free(&frame->hints);
	*frame = (struct frame){};
}
