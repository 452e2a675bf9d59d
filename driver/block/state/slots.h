/* SPDX-License-Identifier: GPL-2.0 */
/* Where the issue time of each request in flight is kept. */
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

#endif /* IOTALLY_BLOCK_SLOTS_H */
