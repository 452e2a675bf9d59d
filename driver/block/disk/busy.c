// SPDX-License-Identifier: GPL-2.0

#include <linux/bitops.h>
#include <linux/minmax.h>

#include "block/disk/busy.h"

void iotally_busy_init(struct iotally_busy *busy, struct iotally_hwq *hwqs, unsigned int nr_hwqs)
{
	unsigned int queue;

	spin_lock_init(&busy->lock);
	busy->hwqs = hwqs;
	busy->nr_hwqs = nr_hwqs;
	for (queue = 0; queue < nr_hwqs; queue++)
		hwqs[queue].token = queue + 1;
}

static bool is_busy(const struct iotally_hwq *hwq)
{
	return hwq && atomic_read(&hwq->in_flight);
}

static unsigned long bit_of(const struct iotally_hwq *hwq)
{
	return 1UL << (hwq->token - 1U) % BITS_PER_LONG;
}

static void add_rider(struct iotally_busy *busy, const struct iotally_hwq *hwq)
{
	if (!(atomic_long_read_acquire(&busy->riders) & bit_of(hwq)))
		atomic_long_fetch_or(bit_of(hwq), &busy->riders);
}

static struct iotally_hwq *first_busy(struct iotally_busy *busy, unsigned long riders)
{
	unsigned int queue;

	for (; riders; riders &= riders - 1)
		for (queue = __ffs(riders); queue < busy->nr_hwqs; queue += BITS_PER_LONG)
			if (is_busy(&busy->hwqs[queue]))
				return &busy->hwqs[queue];
	return NULL;
}

/* Start anywhere. In any fixed order, each holder could be the next queue to drain. */
static struct iotally_hwq *any_busy(struct iotally_busy *busy, u64 now)
{
	unsigned long riders = atomic_long_read(&busy->riders), later;

	if (!riders)
		return NULL;
	later = riders & ~0UL << (u32)now % (__fls(riders) + 1);
	return first_busy(busy, later) ?: first_busy(busy, riders & ~later);
}

/* Keep the search short. Returns true if a rider has become busy meanwhile. */
static bool drop_idle_riders(struct iotally_busy *busy)
{
	unsigned long riders = atomic_long_read(&busy->riders) ? atomic_long_xchg(&busy->riders, 0) : 0;

	if (!first_busy(busy, riders))
		return false;
	atomic_long_fetch_or(riders, &busy->riders);
	return true;
}

/**
 * iotally_busy_pass() - move the token until a busy queue has it, or all are idle
 * @busy: the disk's
 * @from: a queue that has lost the token or is about to, or NULL
 * @now: the time
 *
 * Each further round means that another queue has started or drained.
 */
void iotally_busy_pass(struct iotally_busy *busy, struct iotally_hwq *from, u64 now)
{
	s64 time = now << IOTALLY_BUSY_SHIFT, old, new;
	struct iotally_hwq *to;

	for (;;) {
		/* It may have become busy again just as it lost the token. */
		if (is_busy(from))
			add_rider(busy, from);
		old = atomic64_read_acquire(&busy->word);
		from = (u16)old ? &busy->hwqs[(u16)old - 1] : NULL;
		if (is_busy(from))
			return;
		to = any_busy(busy, now);
		if (!from && !to && !drop_idle_riders(busy))
			return;
		new = from ? old - from->token + time : old;
		if (to)
			new += to->token - time;
		atomic64_cmpxchg(&busy->word, old, new);
	}
}

/* @hwq has become busy, and another queue had the token. */
void iotally_busy_ride(struct iotally_busy *busy, struct iotally_hwq *hwq, u64 now)
{
	add_rider(busy, hwq);
	if (!(u16)atomic64_read(&busy->word))
		iotally_busy_pass(busy, NULL, now);
}

static void collect(struct iotally_busy *busy, u64 now)
{
	u64 word = atomic64_read(&busy->word);
	u64 time = (word >> IOTALLY_BUSY_SHIFT) + ((u16)word ? now : 0);

	busy->pending += sign_extend64(time - busy->seen, 63 - IOTALLY_BUSY_SHIFT);
	busy->seen = time;
}

/*
 * CPUs read the clock a moment before they change the word, so a period can be
 * off by that moment at each end, and one that a reader saw open can turn out to
 * have ended earlier. The total neither goes back nor outruns the clock for that.
 *
 * The word may hold up to @late of time after @now, which is the next reader's.
 */
static void advance(struct iotally_busy *busy, u64 now, s64 late, s64 known)
{
	s64 elapsed = now - busy->read_at;

	collect(busy, now);
	busy->read_at = now;
	if (busy->running)
		busy->total += min(max(busy->pending, known), elapsed);
	if (busy->running && busy->pending > elapsed)
		busy->pending = min(busy->pending - elapsed, late);
	else if (!busy->running || busy->pending > 0)
		busy->pending = 0;
}

/* Save the word's time before it wraps. */
void iotally_busy_collect(struct iotally_busy *busy, u64 now)
{
	spin_lock(&busy->lock);
	collect(busy, now);
	spin_unlock(&busy->lock);
}

/*
 * The total at @now, which was @late ago. The caller knows of an I/O outside the
 * word that has been in flight for @known. Calls of this and of the next must be
 * in the order of their @now.
 */
u64 iotally_busy_read(struct iotally_busy *busy, u64 now, s64 late, s64 known)
{
	u64 total;

	spin_lock(&busy->lock);
	advance(busy, now, late, known);
	total = busy->total;
	spin_unlock(&busy->lock);
	return total;
}

void iotally_busy_run(struct iotally_busy *busy, u64 now, bool running)
{
	spin_lock(&busy->lock);
	advance(busy, now, 0, 0);
	busy->running = running;
	spin_unlock(&busy->lock);
}
