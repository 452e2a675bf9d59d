/* SPDX-License-Identifier: GPL-2.0 */
/* Which segments of a history are removed. */
#ifndef IOTALLY_PRUNE_H
#define IOTALLY_PRUNE_H

#include "history/history.h"
#include "history/segment.h"

/**
 * struct pruner - the limits, and what it knows of the segments
 * @limits: the user's
 * @interval_ns: the recorder's
 * @segment_ns: a segment ends after this time
 * @segment_bytes: or at this size
 * @known: private; what the last call found
 * @nr_known: private
 */
struct pruner {
	struct history_limits limits;
	uint64_t interval_ns, segment_ns, segment_bytes;
	struct known_segment *known;
	size_t nr_known;
};

struct pruner pruner_new(struct history_limits limits, uint64_t interval_ns);
void pruner_clear(struct pruner *pruner);

/* Remove the oldest segments, so that the limits hold until @new, which begins with @size bytes, is full. */
void prune(struct pruner *pruner, const char *directory, int directory_fd, const struct segment *new,
	   size_t size);

/* Remove the oldest segment whatever the limits, unless that is @open. */
void prune_oldest(const char *directory, int directory_fd, const struct segment *open);

#endif /* IOTALLY_PRUNE_H */
