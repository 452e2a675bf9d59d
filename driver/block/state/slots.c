// SPDX-License-Identifier: GPL-2.0
/*
 * The times at which requests were issued, by hardware queue and driver tag.
 * Disks that share a tag set share its slots.
 *
 * A slot is its request's alone while that holds the tag. Three parties free a
 * slot without holding it, and exactly one of them lowers the in-flight count:
 *
 * - A requeued request, which under a scheduler has lost its tag already.
 * - The tag's next holder, if it gets there first. The two exchange slot->rq.
 * - The sweep of a disk that stopped counting. It and the next holder, which
 *   is of another disk, exchange slot->hwq. So a disk must last for a grace
 *   period after its sweep.
 */

#include <linux/slab.h>

#include "block/state/slots.h"
#include "lib/alloc.h"

struct iotally_tags {
	struct list_head node;
	/* The key, while it has live disks. Afterwards the address may be another set's. */
	const struct blk_mq_tag_set *set;
	unsigned int live_disks;
	unsigned int disks;
	unsigned int depth;
	int numa_node;
	bool one_for_all_queues;
	unsigned int nr_queues;
	struct iotally_slot *slots[];
};

static LIST_HEAD(tag_sets);

void iotally_slot_evict(struct iotally_slot *slot, u64 now)
{
	struct iotally_hwq *hwq = xchg(&slot->rq, NULL) ? xchg(&slot->hwq, NULL) : NULL;

	if (hwq)
		iotally_hwq_leave(hwq, now);
}

static bool withdraw_from(struct iotally_slot *slot, struct iotally_hwq *hwq, struct request *rq)
{
	return slot && iotally_slot_is_held(slot, hwq, rq) && cmpxchg(&slot->rq, rq, NULL) == rq;
}

/* @rq is no longer in flight, and has not completed. */
void iotally_slot_withdraw(struct iotally_hwq *hwq, struct request *rq, u64 now)
{
	bool found = withdraw_from(iotally_slot(hwq, rq->tag), hwq, rq);
	struct iotally_slot *slot;
	unsigned int tag = 0;

	while (!found && rq->tag < 0 && (slot = iotally_slot(hwq, tag++)))
		found = withdraw_from(slot, hwq, rq);
	if (found)
		iotally_hwq_leave(hwq, now);
}

static bool is_in_flight_on(struct iotally_slot *slot, struct iotally_hwq *hwq)
{
	/* Pairs with the release at issue. */
	return smp_load_acquire(&slot->rq) && READ_ONCE(slot->hwq) == hwq;
}

/* Forget the requests of a disk whose completions we no longer see. */
void iotally_slots_sweep(struct iotally_disk *disk)
{
	u64 now = ktime_get_ns();
	struct iotally_slot *slot;
	struct iotally_hwq *hwq;
	unsigned int tag;

	for (hwq = disk->hwqs; hwq < disk->hwqs + disk->nr_hwqs; hwq++)
		for (tag = 0; atomic_read(&hwq->in_flight) && (slot = iotally_slot(hwq, tag)); tag++)
			if (is_in_flight_on(slot, hwq) && cmpxchg(&slot->hwq, hwq, NULL) == hwq)
				iotally_hwq_leave(hwq, now);
}

/* The earlier of @oldest and the issue of the queue's oldest request. */
u64 iotally_slots_oldest(struct iotally_hwq *hwq, u64 oldest)
{
	struct iotally_slot *slot;
	unsigned int tag;

	for (tag = 0; (slot = iotally_slot(hwq, tag)); tag++)
		if (is_in_flight_on(slot, hwq))
			oldest = min_t(u64, oldest, READ_ONCE(slot->issued));
	return oldest;
}

/* From @now on, the queue's requests are entered in its slots. */
void iotally_slots_start(struct iotally_hwq *hwq, u64 now)
{
	lockdep_assert_held(&iotally_block_lock);
	hwq->since = now;
	hwq->orphans = 0;
	WRITE_ONCE(hwq->disk->has_orphans, true);
}

/* Give slots to the queues that want them. Returns false for want of memory. */
bool iotally_slots_supply(struct iotally_disk *disk)
{
	struct iotally_tags *tags = disk->tags;
	unsigned int queue;

	lockdep_assert_held(&iotally_block_lock);
	for (queue = 0; queue < min(disk->nr_hwqs, tags->nr_queues); queue++) {
		struct iotally_slot **slots = &tags->slots[tags->one_for_all_queues ? 0 : queue];
		struct iotally_hwq *hwq = &disk->hwqs[queue];

		if (hwq->slots || !READ_ONCE(hwq->wanted))
			continue;
		if (!*slots)
			*slots = iotally_zalloc(tags->depth * sizeof(**slots), tags->numa_node);
		if (!*slots)
			return false;
		hwq->slots = *slots;
		iotally_slots_start(hwq, ktime_get_ns());
		/* Pairs with iotally_has_slot(). */
		smp_store_release(&hwq->depth, tags->depth);
	}
	return true;
}

static struct iotally_tags *find_or_create(const struct blk_mq_tag_set *set, unsigned int nr_queues)
{
	struct iotally_tags *tags;

	list_for_each_entry(tags, &tag_sets, node)
		if (tags->set == set)
			return tags;
	tags = iotally_zalloc(struct_size(tags, slots, nr_queues), NUMA_NO_NODE);
	if (!tags)
		return NULL;
	tags->set = set;
	tags->depth = set->queue_depth;
	tags->numa_node = set->numa_node;
	tags->one_for_all_queues = set->flags & BLK_MQ_F_TAG_HCTX_SHARED;
	tags->nr_queues = nr_queues;
	list_add(&tags->node, &tag_sets);
	return tags;
}

/* After a failure too, the caller owes iotally_slots_disown() and iotally_slots_put(). */
int iotally_slots_get(struct iotally_disk *disk)
{
	struct request_queue *q = disk->gendisk->queue;
	unsigned int queue;

	lockdep_assert_held(&iotally_block_lock);
	disk->tags = find_or_create(q->tag_set, disk->nr_hwqs);
	if (!disk->tags)
		return -ENOMEM;
	disk->tags->live_disks++;
	disk->tags->disks++;
	for (queue = 0; queue < disk->nr_hwqs; queue++)
		disk->hwqs[queue].wanted = queue < q->nr_hw_queues;
	return iotally_slots_supply(disk) ? 0 : -ENOMEM;
}

/* The disk is being removed, and its tag set may follow. */
void iotally_slots_disown(struct iotally_disk *disk)
{
	lockdep_assert_held(&iotally_block_lock);
	if (disk->tags && !--disk->tags->live_disks)
		list_del(&disk->tags->node);
}

void iotally_slots_put(struct iotally_disk *disk)
{
	struct iotally_tags *tags = disk->tags;
	unsigned int queue;

	lockdep_assert_held(&iotally_block_lock);
	if (!tags || --tags->disks)
		return;
	for (queue = 0; queue < tags->nr_queues; queue++)
		kvfree(tags->slots[queue]);
	kvfree(tags);
}
