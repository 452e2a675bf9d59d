/* SPDX-License-Identifier: GPL-2.0 */
/* A disk takes its last figures with it when it is removed, and leaves its slow and failed I/Os. */
#ifndef IOTALLY_REMOVED_H
#define IOTALLY_REMOVED_H

#include <iotally.h>

/*
 * The next of those in the log of @snapshot that are selected, and completed after @since_ns of
 * CLOCK_REALTIME. *@index starts at 0. NULL at the end.
 */
const struct iotally_slow_io *next_of_removed(const struct iotally_snapshot *snapshot, uint64_t since_ns,
					      const struct iotally_selection *selection, size_t *index);

/* Name each disk that has failures among them, so that it does not look healthy. */
void say_failures_of_removed(const struct iotally_snapshot *snapshot, uint64_t since_ns,
			     const struct iotally_selection *selection);

#endif /* IOTALLY_REMOVED_H */
