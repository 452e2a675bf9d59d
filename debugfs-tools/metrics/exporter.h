/* SPDX-License-Identifier: GPL-2.0 */
/* Turn snapshots into metrics: what "metrics" and "serve" share. */
#ifndef IOTALLY_EXPORTER_H
#define IOTALLY_EXPORTER_H

#include "metrics/encoder.h"
#include "util/identity.h"

/* Rows for a command's table of options. */
#define INCLUDE_OPTION	{ 'i', "include", "PATTERN", "Export only these devices; may be repeated" }
#define EXCLUDE_OPTION	{ 'x', "exclude", "PATTERN", "Leave these devices out; may be repeated" }
#define QUEUES_OPTION	{ 'q', "queues", NULL, "Export the series of each queue too" }
#define ALL_OPTION	{ 'a', "all", NULL, "Export idle devices and empty histograms too" }

struct patterns {
	const char **items;
	size_t count;
};

/* Starts zeroed. */
struct exporter {
	struct patterns include, exclude;
	/* The kinds of children that get series: WITH_QUEUES, and enum iotally_children. */
	unsigned int kinds;
	bool all;
	struct identity_cache identities;
};

/* Apply the option, whose argument must last. False if it is none of those above. */
bool exporter_option(struct exporter *exporter, int key, const char *argument);

/*
 * The metrics of a raw snapshot, as data for the caller to free. Without a
 * snapshot, they say that there is none.
 */
struct buffer exporter_render(struct exporter *exporter, const struct iotally_snapshot *snapshot,
			      const struct format *format);

void exporter_free(struct exporter *exporter);

#endif /* IOTALLY_EXPORTER_H */
