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

#include <linux/minmax.h>
#include <linux/percpu.h>
#include <linux/time64.h>

#include "compat/cycles.h"

/* Over this long, the 500 ppm by which NTP may steer the clock come to 50 ns. */
#define IOTALLY_CLOCK_WINDOW	(100 * NSEC_PER_USEC)
#define IOTALLY_CLOCK_SHIFT	32

/* The count is negated, because adding it takes an instruction less than subtracting. */
struct iotally_anchor {
	u64 minus_cycles;
	u64 ns;
};

struct iotally_clock_rate {
	u64 window;	/* in cycles; 0 without a usable counter */
	u64 mult;
};

DECLARE_PER_CPU(struct iotally_anchor, iotally_anchor);
extern struct iotally_clock_rate iotally_clock_rate;

void iotally_clock_init(void);
u64 iotally_clock_anchor(void);

/*
 * Needs preemption off. An interrupt that moves the anchor amid the three
 * reads moves it past @cycles, which then is in no window.
 */
static __always_inline u64 iotally_clock(void)
{
	u64 cycles = iotally_cycles();
	u64 ns = this_cpu_read(iotally_anchor.ns);

	cycles += this_cpu_read(iotally_anchor.minus_cycles);
	if (unlikely(cycles >= iotally_clock_rate.window))
		return iotally_clock_anchor();
	return ns + (cycles * iotally_clock_rate.mult >> IOTALLY_CLOCK_SHIFT);
}

/* Where the two clocks' small errors would make it negative, an interval is 0. */
static __always_inline s64 iotally_interval(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

#endif /* IOTALLY_CLOCK_H */
