/* SPDX-License-Identifier: GPL-2.0 */
/* The summary of a window, which dump, run and report print. */
#ifndef IOTALLY_SUMMARY_H
#define IOTALLY_SUMMARY_H

#include "util/json.h"
#include "util/values.h"

/**
 * struct summary - what to show
 * @window: the values
 * @selection: the devices, and the kinds of keyed children
 * @queues: each queue too
 * @zeros: in tables, also the counters and histograms of disks that are zero
 * @active_only: in tables, no device that is enabled and idle
 */
struct summary {
	const struct iotally_snapshot *window;
	const struct iotally_selection *selection;
	bool queues;
	bool zeros;
	bool active_only;
};

/* The kinds of children that it shows one by one, for for_each_kind(). */
static inline unsigned int summary_kinds(const struct summary *summary)
{
	return iotally_selection_children(summary->selection) | (summary->queues ? WITH_QUEUES : 0);
}

void summary_print(const struct summary *summary, FILE *out);

/* A document for json_print(). */
struct json_object *summary_json(const struct summary *summary);

/* Its parts: the root, whose "devices" are empty, and one device with these @kinds of children. */
struct json_object *summary_json_root(uint64_t realtime_ns, uint64_t elapsed_ns);
struct json_object *summary_json_device(const struct iotally_device *device, unsigned int kinds);

#endif /* IOTALLY_SUMMARY_H */
