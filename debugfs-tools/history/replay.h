/* SPDX-License-Identifier: GPL-2.0 */
/* The intervals of a recording or a history. Every failure is fatal. */
#ifndef IOTALLY_REPLAY_H
#define IOTALLY_REPLAY_H

#include "history/span.h"
#include "select/input.h"

/**
 * struct interval - the time between two snapshots
 * @window: what was counted
 * @total: the sum so far. A device keeps its index in it from one interval to the next.
 * @earlier: the snapshot at its start, or NULL if it is the time since a reset
 * @later: the snapshot at its end
 * @mounts: what the recording says of them, or NULL
 * @start_ns: CLOCK_REALTIME, as it ran at the end
 * @end_ns: the same
 * @is_gap: snapshots are missing, so nobody knows when in this time the I/O happened.
 *	@window and @total are NULL. The sum gets the I/O only if the span has all of the gap.
 */
struct interval {
	const struct iotally_snapshot *window, *total, *earlier, *later;
	const char *mounts;
	uint64_t start_ns, end_ns;
	bool is_gap;
};

typedef void interval_visitor(const struct interval *interval, void *data);

/*
 * Pass each interval that overlaps @span to @visit, and return their sum, which has the
 * worst value of each gauge whose source says which that is. A lone snapshot is one interval,
 * since its last reset. Each operand of @selection matches a device in the sum.
 */
struct iotally_snapshot *replay_intervals(const struct span *span,
					  const struct iotally_selection *selection,
					  interval_visitor *visit, void *data);

/* The same, but gaps are reported on stderr. @visit gets only windows, and may be NULL. */
struct iotally_snapshot *replay(const struct span *span, const struct iotally_selection *selection,
				window_visitor *visit, void *data);

/* @follows: no whole snapshot lies between it and the one that was visited before it. */
typedef void snapshot_visitor(const struct iotally_snapshot *snapshot, bool follows, void *data);

/* Visit at least the snapshots at both ends of each such interval. Returns the last one. */
struct iotally_snapshot *replay_snapshots(const struct span *span, snapshot_visitor *visit, void *data);

struct gap_text {
	char text[160];
};

struct gap_text describe_gap(const struct interval *gap);

#endif /* IOTALLY_REPLAY_H */
