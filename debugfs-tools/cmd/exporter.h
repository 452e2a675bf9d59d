/* SPDX-License-Identifier: GPL-2.0 */
/* Turn snapshots into metrics: what "metrics" and "serve" share. */
#ifndef IOTALLY_EXPORTER_H
#define IOTALLY_EXPORTER_H

#include "command.h"
#include "encoder.h"
#include "identity.h"

#define EXPORTER_OPTIONS							\
	{ 'i', "include", "PATTERN", "Export only the devices that match; may be repeated" }, \
	{ 'x', "exclude", "PATTERN", "Leave out the devices that match; may be repeated" }, \
	{ 'q', "queues", NULL, "Export the series of each queue too" },		\
	{ 'a', "all", NULL, "Export idle devices and empty histograms too" }

struct patterns {
	const char **items;
	size_t count;
};

/* Starts zeroed. */
struct exporter {
	struct patterns include, exclude;
	bool queues, all;
	struct identity_cache identities;
};

/* Apply the option, whose argument must last. False if it is none of EXPORTER_OPTIONS. */
bool exporter_option(struct exporter *exporter, int key, const char *argument);

/*
 * The metrics of a raw snapshot, as data for the caller to free. Without a
 * snapshot, they say that there is none.
 */
struct buffer exporter_render(struct exporter *exporter, const struct iotally_snapshot *snapshot,
			      const struct format *format);

void exporter_free(struct exporter *exporter);

#endif /* IOTALLY_EXPORTER_H */
