/* SPDX-License-Identifier: GPL-2.0 */
/* Doing something at an interval. */
#ifndef IOTALLY_SCHEDULE_H
#define IOTALLY_SCHEDULE_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* A deadline that never comes. */
#define FOREVER		UINT64_MAX

struct schedule {
	/* Each is 0 if it was not given. */
	uint64_t interval_ns, count;
	uint64_t ticks, deadline_ns;
	bool module_gone;
};

/* Take [INTERVAL [COUNT]] off the end of the operands, and return how many are left. */
int schedule_parse(struct schedule *schedule, char **operands, int count);

/* Set the next deadline, or return false if the count is complete. */
bool schedule_next(struct schedule *schedule);

/*
 * Given whether a reading has just @failed, tell the user when the module goes
 * and comes back. Returns false for a failure of any other kind.
 */
bool schedule_tolerates(struct schedule *schedule, bool failed);

uint64_t clock_ns(clockid_t clock);

/*
 * Wait for one of the blocked @signals and return it, or 0 when CLOCK_MONOTONIC
 * reaches the deadline. @info may be NULL.
 */
int wait_for_signal(const sigset_t *signals, siginfo_t *info, uint64_t deadline_ns);

#endif /* IOTALLY_SCHEDULE_H */
