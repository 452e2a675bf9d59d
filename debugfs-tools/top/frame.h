/* SPDX-License-Identifier: GPL-2.0 */
/* All that top says about one span of time. */
#ifndef IOTALLY_TOP_FRAME_H
#define IOTALLY_TOP_FRAME_H

#include "top/lines.h"
#include "top/rows.h"

/**
 * struct frame - it lasts no longer than its window
 * @source: whose devices it shows
 * @window: what was counted
 * @pressure: the whole machine's, in percent, or NAN
 * @devices: those to show: the troubled first, then the busiest
 * @nr_devices: their number
 * @nr_idle: how many more were left out
 * @rows: the cgroups
 * @alerts: a sentence for each thing that is wrong with a device. They are not escaped.
 * @hints: the same for what keeps the rows from telling more
 */
struct frame {
	const struct source *source;
	const struct iotally_snapshot *window;
	double pressure;
	const struct iotally_device **devices;
	size_t nr_devices, nr_idle;
	struct rows rows;
	struct lines alerts, hints;
};

/* @pressures is NULL unless @window is of the running kernel. */
struct frame frame_build(const struct iotally_snapshot *window, const struct choices *choices,
			 const struct pressures *pressures);
void frame_free(struct frame *frame);

/* Whether its source has anything to say against it. */
bool is_troubled(const struct iotally_device *device);

/* The value of a column, or NAN if that is not known. */
double device_figure(const struct iotally_device *device, const struct column *column);

/* notes.c: fill in @alerts and @hints. */
void frame_add_notes(struct frame *frame, const struct choices *choices);

/* json.c */
void frame_print_json(const struct frame *frame);

/* tables.c: these add lines that fit @width, or with 0 the columns for a file. */
void add_title(struct lines *lines, const struct frame *frame);
void add_device_table(struct lines *lines, const struct frame *frame, const struct choices *choices,
		      int width, size_t max_rows);
void add_cgroup_table(struct lines *lines, const struct frame *frame, const struct choices *choices,
		      int width, size_t first, size_t max_rows);
void frame_print(const struct frame *frame, const struct choices *choices);

#endif /* IOTALLY_TOP_FRAME_H */
