// SPDX-License-Identifier: GPL-2.0

#include <linux/ktime.h>

#include "block/clock.h"

/* A reading that took longer was interrupted, and cannot be placed among the cycles. */
#define MAX_READ_TIME	500

/* No count of cycles is within a window of this, least of all the 0 of an unusable counter. */
#define NO_ANCHOR	BIT_ULL(63)

DEFINE_PER_CPU(struct iotally_anchor, iotally_anchor) = { .at = NO_ANCHOR };
u32 iotally_clock_mult __read_mostly;

u64 iotally_clock_anchor(void)
{
	u64 before, now, after;

	/* The kernel can lose faith in the counter at any time. */
	if (!iotally_clock_mult || !iotally_cycles_khz())
		return ktime_get_ns();

	before = iotally_scaled_cycles();
	now = ktime_get_ns();
	after = iotally_scaled_cycles();
	if (after - before <= MAX_READ_TIME) {
		/* In this order, so that an interrupt never trusts the old offset. */
		this_cpu_write(iotally_anchor.offset, now - before - (after - before) / 2);
		this_cpu_write(iotally_anchor.at, before);
	}
	return now;
}

void __init iotally_clock_init(void)
{
	u64 khz = iotally_cycles_khz();
	u64 mult = khz ? div64_u64((u64)NSEC_PER_MSEC << IOTALLY_CLOCK_SHIFT, khz) : 0;

	/* A counter so slow that this overflows is too coarse anyway. */
	iotally_clock_mult = mult <= U32_MAX ? mult : 0;
}
