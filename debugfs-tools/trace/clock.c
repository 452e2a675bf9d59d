// SPDX-License-Identifier: GPL-2.0
/* The time of day of traced I/Os. */
#include <stdlib.h>
#include <time.h>

#include "trace/clock.h"
#include "util/message.h"
#include "util/schedule.h"
#include "util/units.h"

/* The coarse clocks advance together, so this is exact. It changes only if the clock is set. */
static uint64_t own_realtime_offset(void)
{
	uint64_t monotonic, realtime;

	do {
		monotonic = clock_ns(CLOCK_MONOTONIC_COARSE);
		realtime = clock_ns(CLOCK_REALTIME_COARSE);
	} while (monotonic != clock_ns(CLOCK_MONOTONIC_COARSE));
	return realtime - monotonic;
}

void trace_clock_start(struct trace_clock *clock, const struct iotally_snapshot *snapshot)
{
	clock->own_offset = own_realtime_offset();
	clock->realtime_offset = iotally_snapshot_realtime_ns(snapshot) -
				 iotally_snapshot_time_ns(snapshot);
}

bool trace_clock_follow(struct trace_clock *clock)
{
	int64_t step = own_realtime_offset() - clock->own_offset;

	if (step)
		say("the clock was set %s by %s", step < 0 ? "back" : "forward",
		    human(llabs(step), IOTALLY_UNIT_NS).text);
	clock->own_offset += step;
	clock->realtime_offset += step;
	return step;
}
