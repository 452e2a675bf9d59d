// SPDX-License-Identifier: GPL-2.0
/*
 * A request that completes in parts forgets its size, and is usually issued
 * again under another tag. Remember the parts, so that it counts once and whole.
 * A write in a flush sequence forgets its size and times too, which the slow log wants.
 * Completions of one request never overlap, so only claiming an entry can race.
 */

#include "block/state/slots.h"

struct iotally_partial *__iotally_partial_find(struct iotally_disk *disk, struct request *rq)
{
	unsigned int i;

	for (i = 0; i < IOTALLY_NR_PARTIALS; i++)
		if (READ_ONCE(disk->partials[i].rq) == rq)
			return &disk->partials[i];
	return NULL;
}

/* Returns one for the caller to fill in, or NULL if there is no room. */
struct iotally_partial *iotally_partial_claim(struct iotally_disk *disk, struct request *rq)
{
	unsigned int i;

	for (i = 0; i < IOTALLY_NR_PARTIALS; i++) {
		if (!cmpxchg(&disk->partials[i].rq, NULL, rq)) {
			atomic_inc(&disk->nr_partials);
			return &disk->partials[i];
		}
	}
	return NULL;
}

void iotally_partial_release(struct iotally_disk *disk, struct iotally_partial *partial)
{
	/* The rest is its next owner's from here. */
	smp_store_release(&partial->rq, NULL);
	atomic_dec(&disk->nr_partials);
}

/* No probe is using the disk. */
void iotally_partial_sweep(struct iotally_disk *disk)
{
	unsigned int i;

	for (i = 0; i < IOTALLY_NR_PARTIALS; i++)
		if (disk->partials[i].rq)
			iotally_partial_release(disk, &disk->partials[i]);
}
