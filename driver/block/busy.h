/* SPDX-License-Identifier: GPL-2.0 */
/* The time during which a disk has at least one I/O in flight. */
#ifndef IOTALLY_BUSY_H
#define IOTALLY_BUSY_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/jiffies.h>
#include <linux/spinlock.h>

#define IOTALLY_BUSY_SHIFT	16

/* The time in the word wraps in 78 hours, so it must be collected more often than every 39. */
#define IOTALLY_BUSY_COLLECT_EVERY	(3600 * HZ)

/**
 * struct iotally_busy - busy time
 * @word: the number of busy queues in the low bits. Above them, the sum of the
 *	periods' ends less the sum of their beginnings. One exchange moves both,
 *	so a reader always knows whether a period is open.
 * @lock: for readers, who own the rest
 * @running: time counts
 * @read_at: the time of the last reading
 * @seen: the time in @word when it was last collected
 * @pending: taken from @word and not yet reported; negative if too much was
 * @total: what was reported
 */
struct iotally_busy {
	atomic64_t word;
	spinlock_t lock;	/* see above */
	bool running;
	u64 read_at;
	u64 seen;
	s64 pending;
	u64 total;
} ____cacheline_aligned_in_smp;

static __always_inline void iotally_busy_enter(struct iotally_busy *busy, u64 now)
{
	s64 old = atomic64_read(&busy->word), new;

	do {
		new = old + 1;
		if (likely(!(u16)old))
			new -= now << IOTALLY_BUSY_SHIFT;
	} while (!atomic64_try_cmpxchg_relaxed(&busy->word, &old, new));
}

static __always_inline void iotally_busy_leave(struct iotally_busy *busy, u64 now)
{
	s64 old = atomic64_read(&busy->word), new;

	do {
		new = old - 1;
		if (likely(!(u16)new))
			new += now << IOTALLY_BUSY_SHIFT;
	} while (!atomic64_try_cmpxchg_relaxed(&busy->word, &old, new));
}

void iotally_busy_collect(struct iotally_busy *busy, u64 now);
u64 iotally_busy_read(struct iotally_busy *busy, u64 now, s64 known);
void iotally_busy_run(struct iotally_busy *busy, u64 now, bool running);

#endif /* IOTALLY_BUSY_H */
