/* SPDX-License-Identifier: GPL-2.0 */
/* From the kernel's CLOCK_MONOTONIC, which stamps I/Os, to the time of day. */
#ifndef IOTALLY_TRACE_CLOCK_H
#define IOTALLY_TRACE_CLOCK_H

#include <iotally.h>

struct trace_clock {
	/* CLOCK_REALTIME less CLOCK_MONOTONIC: the kernel's, and that of our time namespace. */
	uint64_t realtime_offset, own_offset;
};

/* @snapshot has just been taken. */
void trace_clock_start(struct trace_clock *clock, const struct iotally_snapshot *snapshot);

/* If the system's clock was set, say so, follow it, and return true. */
bool trace_clock_follow(struct trace_clock *clock);

#endif /* IOTALLY_TRACE_CLOCK_H */
