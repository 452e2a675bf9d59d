/* SPDX-License-Identifier: GPL-2.0 */
/* Latency and throughput over time, in memory of a fixed size. */
#ifndef IOTALLY_TIMELINE_H
#define IOTALLY_TIMELINE_H

#include <iotally.h>
#include <stdio.h>

/* A column is at least three pixels wide. */
#define MAX_COLUMNS	256
#define MAX_PANELS	16
/* The kernel's latency buckets. Any beyond them count as the nearest. */
#define FIRST_BUCKET	(-176)
#define NR_BUCKETS	234
/* Reads and writes, or a driver's first two counters of bytes. */
#define NR_FLOWS	2

/* What one device did in the time of one column. */
struct slice {
	double counts[NR_BUCKETS];
	double bytes[NR_FLOWS];
};

struct panel {
	char *name, *label;
	/* What the latency is of, and the names of the flows or NULL. */
	char *latency, *flows[NR_FLOWS];
	struct slice slices[MAX_COLUMNS];
};

/*
 * A column holds @stride whole intervals, but for the last. When the columns run
 * out, neighbours are joined and the stride doubles.
 */
struct timeline {
	const struct iotally_selection *selection;
	uint64_t began_realtime_ns;
	uint64_t nr_intervals, stride;
	size_t nr_columns;
	/* Column i lasts from edges_ns[i] to edges_ns[i + 1]. */
	double edges_ns[MAX_COLUMNS + 1];
	struct panel *panels[MAX_PANELS];
	size_t nr_panels;
	bool left_some_out;
};

/* A window_visitor. The timeline starts zeroed, but for its selection. */
void timeline_add(const struct iotally_snapshot *window, void *timeline);
void timeline_clear(struct timeline *timeline);

/* svg.c */
void timeline_draw(const struct timeline *timeline, const char *title, FILE *out);

#endif /* IOTALLY_TIMELINE_H */
