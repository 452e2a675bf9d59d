/* SPDX-License-Identifier: GPL-2.0 */
/* For how much of a span each device was disabled, and so counted nothing. */
#ifndef IOTALLY_HISTORY_DISABLED_H
#define IOTALLY_HISTORY_DISABLED_H

#include <iotally.h>

/* It starts zeroed. */
struct disabled_times {
	struct disabled_time *items;
	size_t count;
};

/* Take in the interval that began with the snapshot @start. */
void disabled_times_add(struct disabled_times *times, const struct iotally_snapshot *start,
			const struct iotally_snapshot *window);

/* Warn of each selected device that was enabled for only a part of @total, and free @times. */
void disabled_times_say(struct disabled_times *times, const char *path, const struct iotally_snapshot *total,
			const struct iotally_selection *selection);

#endif /* IOTALLY_HISTORY_DISABLED_H */
