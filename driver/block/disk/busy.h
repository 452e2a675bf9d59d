/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time during which a disk has at least one I/O in flight.
 *
 * Counting busy queues would make every CPU write one cache line. Instead, one
 * busy queue holds a token, and the disk is busy while the token is held. Other
 * queues only read that it is. They are riders: each sets its bit in a mask
 * once, and the bits stay until the disk is idle. When the holder drains, it
 * passes the token to a busy rider, or else ends the period.
 *
 * No queue is missed, because both sides write and then read, with a full barrier
 * between. A queue changes its in-flight count or its bit, and then reads the
 * token. Whoever moves the token then reads the bits and the counts again.
 */
#ifndef IOTALLY_BUSY_H
#define IOTALLY_BUSY_H

#include <linux/jiffies.h>
#include <linux/spinlock.h>

#include "block/disk/hwq.h"

#define IOTALLY_BUSY_SHIFT	16

/* The time in the word wraps in 78 hours, so it must be collected more often than every 39. */
#define IOTALLY_BUSY_COLLECT_EVERY	(3600 * HZ)

/**
 * struct iotally_busy - busy time
 * @word: the holder's token in the low bits, or 0. Above them, the sum of the
 *	periods' ends less the sum of their beginnings. One exchange moves both,
 *	so a reader always knows whether a period is open.
 * @riders: a bit for each queue that may be busy without the token. Queues
 *	whose numbers differ by BITS_PER_LONG share one.
 * @hwqs: the disk's queues
 * @nr_hwqs: how many
 * @lock: for readers, who own the rest
 * @running: time counts
 * @read_at: the time of the last reading
 * @seen: the time in @word when it was last collected
 * @pending: taken from @word and not yet reported; negative if too much was
 * @total: what was reported
 */
struct iotally_busy {
	atomic64_t word;
	atomic_long_t riders;
	struct iotally_hwq *hwqs;
	unsigned int nr_hwqs;
	spinlock_t lock;	/* see above */
	bool running;
	u64 read_at;
	u64 seen;
	s64 pending;
	u64 total;
} ____cacheline_aligned_in_smp;

void iotally_busy_ride(struct iotally_busy *busy, struct iotally_hwq *hwq, u64 now);
void iotally_busy_pass(struct iotally_busy *busy, struct iotally_hwq *from, u64 now);

/* The in-flight count of @hwq has risen from 0, by a fully ordered operation. */
static __always_inline void iotally_busy_enter(struct iotally_busy *busy, struct iotally_hwq *hwq,
					       u64 now)
{
	s64 old = atomic64_read(&busy->word);

	if ((u16)old ||
	    !atomic64_try_cmpxchg(&busy->word, &old, old + hwq->token - (now << IOTALLY_BUSY_SHIFT)))
		iotally_busy_ride(busy, hwq, now);
}

/* It has fallen to 0 in the same way. After false, the caller owes iotally_busy_pass(). */
static __always_inline bool iotally_busy_try_leave(struct iotally_busy *busy,
						   struct iotally_hwq *hwq, u64 now)
{
	s64 old = atomic64_read(&busy->word), unheld = old - hwq->token;

	if ((u16)unheld)
		return true;
	return likely(!atomic_long_read(&busy->riders) &&
		      atomic64_try_cmpxchg(&busy->word, &old, unheld + (now << IOTALLY_BUSY_SHIFT)) &&
		      !(atomic_long_read(&busy->riders) | (u32)atomic_read(&hwq->in_flight)));
}

static __always_inline void iotally_busy_leave(struct iotally_busy *busy, struct iotally_hwq *hwq,
					       u64 now)
{
	if (!iotally_busy_try_leave(busy, hwq, now))
		iotally_busy_pass(busy, hwq, now);
}

void iotally_busy_init(struct iotally_busy *busy, struct iotally_hwq *hwqs, unsigned int nr_hwqs);
void iotally_busy_collect(struct iotally_busy *busy, u64 now);
u64 iotally_busy_read(struct iotally_busy *busy, u64 now, s64 late, s64 known);
void iotally_busy_run(struct iotally_busy *busy, u64 now, bool running);

#endif /* IOTALLY_BUSY_H */
