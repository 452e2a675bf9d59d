/* SPDX-License-Identifier: GPL-2.0 */
/* What is kept of a request in flight: the time of its issue, and what it has completed. */
#ifndef IOTALLY_BLOCK_SLOTS_H
#define IOTALLY_BLOCK_SLOTS_H

#include "block/disk/disk.h"

/**
 * struct iotally_slot - the request that was last issued with a driver tag
 * @rq: the request while it is in flight, then NULL
 * @hwq: whose in-flight count it is in, or NULL if it was swept
 * @issued: when it was issued
 */
struct iotally_slot {
	struct request *rq;
	struct iotally_hwq *hwq;
	u64 issued;
};

int iotally_slots_get(struct iotally_disk *disk);
void iotally_slots_start(struct iotally_hwq *hwq, u64 now);
bool iotally_slots_supply(struct iotally_disk *disk);
void iotally_slots_disown(struct iotally_disk *disk);
void iotally_slots_put(struct iotally_disk *disk);
void iotally_slot_evict(struct iotally_slot *slot, u64 now);
void iotally_slot_withdraw(struct iotally_hwq *hwq, struct request *rq, u64 now);
void iotally_slots_sweep(struct iotally_disk *disk);
u64 iotally_slots_oldest(struct iotally_hwq *hwq, u64 oldest);

static __always_inline bool iotally_has_slot(struct iotally_hwq *hwq, unsigned int tag)
{
	/* Pairs with the release that follows the setting of slots. A tag can be -1. */
	return tag < smp_load_acquire(&hwq->depth);
}

static inline struct iotally_slot *iotally_slot(struct iotally_hwq *hwq, unsigned int tag)
{
	return iotally_has_slot(hwq, tag) ? hwq->slots + tag : NULL;
}

/* Has @rq held @slot since its issue? Not if we missed that, or there was none. */
static __always_inline bool iotally_slot_is_held(struct iotally_slot *slot,
						 struct iotally_hwq *hwq, struct request *rq)
{
	return READ_ONCE(slot->rq) == rq && READ_ONCE(slot->hwq) == hwq;
}

/* partial.c */
struct iotally_partial *__iotally_partial_find(struct iotally_disk *disk, struct request *rq) __cold;
struct iotally_partial *iotally_partial_claim(struct iotally_disk *disk, struct request *rq);
void iotally_partial_release(struct iotally_disk *disk, struct iotally_partial *partial) __cold;
void iotally_partial_sweep(struct iotally_disk *disk);

/* What @rq has completed so far, or NULL. */
static __always_inline struct iotally_partial *iotally_partial_find(struct iotally_disk *disk,
								    struct request *rq)
{
	return unlikely(atomic_read(&disk->nr_partials)) ? __iotally_partial_find(disk, rq) : NULL;
}

#endif /* IOTALLY_BLOCK_SLOTS_H */
