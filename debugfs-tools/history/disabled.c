// SPDX-License-Identifier: GPL-2.0
/* For how much of a span each device was disabled. */
#include <stdlib.h>
#include <string.h>

#include "history/disabled.h"
#include "select/select.h"
#include "util/message.h"
#include "util/units.h"

struct disabled_time {
	char *name;
	/* Of the intervals in which it was disabled at either end, and at both. */
	uint64_t most_ns, least_ns;
};

static struct disabled_time *time_of(struct disabled_times *times, const char *name)
{
	for (size_t i = 0; i < times->count; i++)
		if (!strcmp(times->items[i].name, name))
			return &times->items[i];
	times->items = allocated(reallocarray(times->items, times->count + 1, sizeof(*times->items)));
	times->items[times->count] = (struct disabled_time){ .name = format_text("%s", name) };
	return &times->items[times->count++];
}

void disabled_times_add(struct disabled_times *times, const struct iotally_snapshot *start,
			const struct iotally_snapshot *window)
{
	const struct iotally_device *device;

	for_each_selected(device, window, NULL) {
		const struct iotally_device *before = iotally_snapshot_find(start, iotally_device_name(device)) ?: device;
		int nr_disabled = !iotally_device_is_enabled(before) + !iotally_device_is_enabled(device);
		struct disabled_time *time = nr_disabled ? time_of(times, iotally_device_name(device)) : NULL;

		if (nr_disabled)
			time->most_ns += iotally_device_elapsed_ns(device);
		if (nr_disabled == 2)
			time->least_ns += iotally_device_elapsed_ns(device);
	}
}

void disabled_times_say(struct disabled_times *times, const char *path, const struct iotally_snapshot *total,
			const struct iotally_selection *selection)
{
	for (struct disabled_time *time = times->items; time < times->items + times->count; time++) {
		const struct iotally_device *device = iotally_snapshot_find(total, time->name);

		/* One that was disabled throughout has no figures, and every output says why. */
		if (device && iotally_selection_matches(selection, device) &&
		    time->least_ns < iotally_device_elapsed_ns(device))
			say("%s: %s was disabled for up to %s of %s: its I/O in that time is missing from totals and rates",
			    path, time->name, human(time->most_ns, IOTALLY_UNIT_NS).text,
			    human(iotally_device_elapsed_ns(device), IOTALLY_UNIT_NS).text);
		free(time->name);
	}
	free(times->items);
}
