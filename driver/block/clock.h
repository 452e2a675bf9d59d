/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CLOCK_MONOTONIC for the I/O path, which is what the block layer stamps
 * requests with.
 *
 * ktime_get_ns() costs five times a read of the cycle counter. So each CPU asks
 * it at most once in IOTALLY_CLOCK_WINDOW, and extrapolates from that anchor.
 * Nothing accumulates, and the counters of different CPUs need not agree.
 */
#ifndef IOTALLY_CLOCK_H
#define IOTALLY_CLOCK_H

#include <linux/math64.h>
#include <linux/percpu.h>

#include "compat/compat.h"

/* Over this long, the 500 ppm by which NTP may steer the clock come to 50 ns. */
#define IOTALLY_CLOCK_WINDOW	(100 * NSEC_PER_USEC)
#define IOTALLY_CLOCK_SHIFT	24

struct iotally_anchor {
	u64 at;		/* scaled cycles */
	u64 offset;	/* from scaled cycles to the clock */
};

DECLARE_PER_CPU(struct iotally_anchor, iotally_anchor);
extern u32 iotally_clock_mult;

void iotally_clock_init(void);
u64 iotally_clock_anchor(void);

static __always_inline u64 iotally_scaled_cycles(void)
{
	return mul_u64_u32_shr(iotally_cycles(), iotally_clock_mult, IOTALLY_CLOCK_SHIFT);
}

/* Needs preemption off. If an interrupt moves the anchor meanwhile, either offset serves. */
static __always_inline bool iotally_clock_try(u64 *now)
{
	u64 scaled = iotally_scaled_cycles();

	if (unlikely(scaled - this_cpu_read(iotally_anchor.at) >= IOTALLY_CLOCK_WINDOW))
		return false;
	*now = scaled + this_cpu_read(iotally_anchor.offset);
	return true;
}

static __always_inline u64 iotally_clock(void)
{
	u64 now;

	return iotally_clock_try(&now) ? now : iotally_clock_anchor();
}

#endif /* IOTALLY_CLOCK_H */
