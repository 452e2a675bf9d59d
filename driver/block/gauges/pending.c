// SPDX-License-Identifier: GPL-2.0
/*
 * A request holds a tag from its creation to its end, wherever it waits: the
 * scheduler's if there is one, else the driver's. So a reader finds all pending
 * requests in the tag maps, and the I/O path pays nothing.
 *
 * The kernel replaces or frees those maps only while the queue is frozen and has
 * drained, which our reference to its usage counter rules out. The requests' memory
 * belongs to the maps. But a request can end and be reused while we look, so we read
 * only its own fields, and follow none of its pointers.
 */

#include <linux/delay.h>

#include "block/disk/op.h"
#include "block/gauges/gauges.h"
#include "block/state/slots.h"
#include "compat/block.h"
#include "lib/clock.h"

/* An age above this may be the start of an alarm, and is worth a second look. */
#define SUSPECT_AGE (100 * NSEC_PER_MSEC)

struct walk {
	struct iotally_disk *disk;
	struct request_queue *q;
	struct blk_mq_hw_ctx *hctx;
	struct blk_mq_tags *tags;
	u64 now;
	struct iotally_pending *pending;
	bool has_undated;
};

/* Tags can be shared with other disks, and a plug holds some for bios to come. */
static bool is_pending(const struct walk *walk, struct request *rq)
{
	size_t op = iotally_op_of(READ_ONCE(rq->cmd_flags));

	return atomic_read(&rq->ref) && READ_ONCE(rq->mq_hctx) && READ_ONCE(rq->q) == walk->q &&
	       op != IOTALLY_NOT_IO && (READ_ONCE(rq->bio) || op == IOTALLY_FLUSH);
}

/* When it was created, or else issued; 0 if neither is known. */
static u64 date_of(const struct walk *walk, struct request *rq)
{
	struct iotally_disk *disk = walk->disk;
	unsigned int queue = walk->hctx->queue_num;
	/* The request may be reused meanwhile, which visit() allows for. */
	u64 created = data_race(iotally_rq_created(rq));
	struct iotally_slot *slot;

	if (created || queue >= disk->nr_hwqs)
		return created;
	slot = iotally_slot(&disk->hwqs[queue], READ_ONCE(rq->tag));
	return slot && READ_ONCE(slot->rq) == rq && READ_ONCE(slot->hwq) ? READ_ONCE(slot->issued) : 0;
}

static bool visit(struct sbitmap *map, unsigned int bit, void *data)
{
	struct walk *walk = data;
	struct iotally_pending *pending = walk->pending;
	unsigned int tag = bit + walk->tags->nr_reserved_tags;
	struct request *rq = tag < walk->tags->nr_tags ? walk->tags->static_rqs[tag] : NULL;
	u64 date, age;

	if (!rq || !is_pending(walk, rq))
		return true;
	date = date_of(walk, rq);
	/* A request that is being set up has its predecessor's time for a moment. */
	if (date && iotally_interval(date, walk->now) > max_t(u64, pending->oldest, SUSPECT_AGE)) {
		udelay(1);
		if (!is_pending(walk, rq))
			return true;
		date = date_of(walk, rq);
	}
	age = date ? iotally_interval(date, walk->now) : 0;
	walk->has_undated |= !date;
	pending->count++;
	pending->oldest = max(pending->oldest, age);
	pending->ages += age;
	return true;
}

/* The tasks that sleep for a tag, each with one bio. Shared tags do not say for which disk. */
static unsigned int tag_waiters(const struct walk *walk)
{
	const struct blk_mq_hw_ctx *hctx = walk->hctx;

	if (!hctx->sched_tags && hctx->flags & BLK_MQ_F_TAG_QUEUE_SHARED)
		return 0;
	return max(atomic_read(&walk->tags->bitmap_tags.ws_active), 0);
}

/* Without timestamps: what was pending at an earlier look still is, if nothing has completed. */
static u64 stalled_for(struct iotally_disk *disk, bool stalled, u64 ios, u64 now)
{
	if (!stalled || !disk->stall.since || ios != disk->stall.ios)
		disk->stall.since = stalled ? now : 0;
	disk->stall.ios = ios;
	return stalled ? now - disk->stall.since : 0;
}

void iotally_pending_requests(struct iotally_disk *disk, u64 ios, u64 now,
			      struct iotally_pending *pending)
{
	struct request_queue *q = disk->gendisk->queue;
	struct walk walk = { .disk = disk, .q = q, .now = now, .pending = pending };
	unsigned long queue;

	/* This fails only on a frozen queue that has no request left. */
	if (percpu_ref_tryget(&q->q_usage_counter)) {
		queue_for_each_hw_ctx(q, walk.hctx, queue) {
			walk.tags = walk.hctx->sched_tags ?: walk.hctx->tags;
			if (!walk.tags)
				continue;
			sbitmap_for_each_set(&walk.tags->bitmap_tags.sb, visit, &walk);
			pending->count += tag_waiters(&walk);
			/* Then all queues have this one map, and one array of slots. */
			if (walk.hctx->flags & BLK_MQ_F_TAG_HCTX_SHARED)
				break;
			cond_resched();
		}
		percpu_ref_put(&q->q_usage_counter);
	}
	pending->oldest = max(pending->oldest, stalled_for(disk, walk.has_undated, ios, now));
}

/* Nothing announces a freeze, so it counts from when a reader or the watcher first saw it. */
u64 iotally_frozen_for(struct iotally_disk *disk, u64 now)
{
	atomic64_t *since = &disk->stall.frozen_since;

	if (READ_ONCE(disk->gendisk->queue->mq_freeze_depth) > 0)
		return iotally_interval(atomic64_cmpxchg(since, 0, now) ?: now, now) ?: 1;
	if (atomic64_read(since))
		atomic64_set(since, 0);
	return 0;
}
