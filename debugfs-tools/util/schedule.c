// SPDX-License-Identifier: GPL-2.0
/* Doing something at an interval. */
#include <errno.h>
#include <iotally.h>
#include <stdlib.h>
#include <time.h>

#include "util/message.h"
#include "util/schedule.h"
#include "util/stop.h"
#include "util/units.h"

#define MIN_INTERVAL_NS		1000000

int schedule_parse(struct schedule *schedule, char **operands, int count)
{
	uint64_t ns;
	int left = count;

	while (left && parse_duration(operands[left - 1], &ns))
		left--;
	if (count - left > 2)
		die_usage("'%s' follows INTERVAL and COUNT", operands[left + 2]);
	if (count > left && parse_duration(operands[left], &schedule->interval_ns) &&
	    schedule->interval_ns < MIN_INTERVAL_NS)
		die_usage("the interval must be at least 1ms, not '%s'", operands[left]);
	if (count - left == 2 &&
	    (!parse_count(operands[left + 1], &schedule->count) || !schedule->count))
		die_usage("the count must be a whole number from 1, not '%s'", operands[left + 1]);
	return left;
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

bool schedule_next(struct schedule *schedule)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (schedule->count && schedule->ticks == schedule->count)
		return false;
	/* Keep the rhythm, but after a stall do not catch up with tiny intervals. */
	if (!schedule->ticks++ || now > schedule->deadline_ns + schedule->interval_ns / 2)
		schedule->deadline_ns = now;
	schedule->deadline_ns += schedule->interval_ns;
	return true;
}

bool schedule_tolerates(struct schedule *schedule, bool failed)
{
	if (failed && errno != ENODEV)
		return false;
	if (failed != schedule->module_gone)
		say("the module %s", failed ? "was unloaded: waiting for it" : "is loaded again");
	schedule->module_gone = failed;
	return true;
}

int wait_for_signal(const sigset_t *signals, siginfo_t *info, uint64_t deadline_ns)
{
	for (;;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		uint64_t left = deadline_ns > now ? deadline_ns - now : 0;
		struct timespec timeout = { left / NSEC_PER_SEC, left % NSEC_PER_SEC };
		int signal = sigtimedwait(signals, info, deadline_ns == FOREVER ? NULL : &timeout);

		if (signal > 0) {
			stop_note(signal);
			return signal;
		}
		if (errno != EINTR)
			return 0;
	}
}
