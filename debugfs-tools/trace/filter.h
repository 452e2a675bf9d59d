/* SPDX-License-Identifier: GPL-2.0 */
/* Filters on the module's trace events, which the kernel evaluates. */
#ifndef IOTALLY_FILTER_H
#define IOTALLY_FILTER_H

#include <iotally.h>

#include "util/message.h"

/* A filter is an allocated string, or NULL to pass everything. Each of these narrows it. */
__printf(2, 3) void filter_require(char **filter, const char *format, ...);

/* @list is what the user gave to --op, such as "read,write". Returns a bit for each, or dies. */
unsigned int parse_operations(const char *list);
void filter_operations(char **filter, unsigned int wanted);

/* By latency, or by service time alone if the module has no latency. */
void filter_slower_than(char **filter, uint64_t ns);

/* Dies if @selection has no disk, and says which of its disks are disabled. */
void filter_disks(char **filter, const struct iotally_snapshot *snapshot,
		  const struct iotally_selection *selection);

/* Only the second half of that, for a filter that passes every disk. */
void say_disabled_disks(const struct iotally_snapshot *snapshot,
			const struct iotally_selection *selection);

/* Say that tracing has begun, and ends after @limit I/Os unless that is UINT64_MAX. */
void say_tracing_until(uint64_t limit);

#endif /* IOTALLY_FILTER_H */
