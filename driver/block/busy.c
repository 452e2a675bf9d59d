// SPDX-License-Identifier: GPL-2.0

#include <linux/bitops.h>
#include <linux/minmax.h>

#include "block/busy.h"

static void collect(struct iotally_busy *busy, u64 now)
{
	u64 word = atomic64_read(&busy->word);
	u64 time = (word >> IOTALLY_BUSY_SHIFT) + ((u16)word ? now : 0);

	busy->pending += sign_extend64(time - busy->seen, 63 - IOTALLY_BUSY_SHIFT);
	busy->seen = time;
}

/*
 * CPUs read the clock a moment before they change the word, so periods can
 * overlap, and one that a reader saw open can turn out to have ended earlier.
 * The total neither goes back nor outruns the clock for that.
 */
static void advance(struct iotally_busy *busy, u64 now, s64 known)
{
	s64 elapsed = now - busy->read_at;

	collect(busy, now);
	busy->read_at = now;
	if (busy->running)
		busy->total += min(max(busy->pending, known), elapsed);
	if (!busy->running || busy->pending > 0)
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
 * The caller knows of an I/O outside the word that has been in flight for
 * @known. Calls of this and of the next must be in the order of their @now.
 */
u64 iotally_busy_read(struct iotally_busy *busy, u64 now, s64 known)
{
	u64 total;

	spin_lock(&busy->lock);
	advance(busy, now, known);
	total = busy->total;
	spin_unlock(&busy->lock);
	return total;
}

void iotally_busy_run(struct iotally_busy *busy, u64 now, bool running)
{
	spin_lock(&busy->lock);
	advance(busy, now, 0);
	busy->running = running;
	spin_unlock(&busy->lock);
}
