// SPDX-License-Identifier: GPL-2.0
/*
 * What is in flight and what is pending, worked out when someone asks.
 *
 * A disk may be hung already when counting begins. Such requests, the orphans,
 * are in no slot, so the block layer is asked for them until none is left.
 */

#include "block/disk/op.h"
#include "block/gauges/gauges.h"
#include "block/state/bio_table.h"
#include "block/state/slots.h"

struct census {
	unsigned int in_flight;
	u64 oldest;
	u64 oldest_orphan;
};

/* If this tag's slot was last written before counting began, we missed the request's issue. */
static bool count_orphan(struct request *rq, void *data)
{
	struct iotally_disk *disk = data;
	struct iotally_slot *slot;
	struct iotally_hwq *hwq;

	if (rq->q != disk->gendisk->queue || iotally_op_of(rq->cmd_flags) == IOTALLY_NOT_IO ||
	    rq->mq_hctx->queue_num >= disk->nr_hwqs)
		return true;
	hwq = &disk->hwqs[rq->mq_hctx->queue_num];
	slot = iotally_slot(hwq, READ_ONCE(rq->tag));
	if (slot && READ_ONCE(slot->issued) < hwq->since && !iotally_slot_is_held(slot, hwq, rq))
		hwq->orphans++;
	return true;
}

static void recount_orphans(struct iotally_disk *disk)
{
	struct blk_mq_tag_set *set;
	unsigned int queue;
	bool found = false;

	lockdep_assert_held(&iotally_block_lock);
	if (!disk->has_orphans)
		return;
	/*
	 * Whoever holds this may be changing the tags, or waiting for those very
	 * requests. Then the last count stands.
	 */
	set = disk->removed ? NULL : disk->gendisk->queue->tag_set;
	if (set && !mutex_trylock(&set->tag_list_lock))
		return;
	for (queue = 0; queue < disk->nr_hwqs; queue++)
		disk->hwqs[queue].orphans = 0;
	if (set) {
		blk_mq_tagset_busy_iter(set, count_orphan, disk);
		mutex_unlock(&set->tag_list_lock);
	}
	for (queue = 0; queue < disk->nr_hwqs; queue++)
		found |= disk->hwqs[queue].orphans;
	WRITE_ONCE(disk->has_orphans, found);
}

static void count_orphans(struct census *census, struct iotally_disk *disk)
{
	struct iotally_hwq *hwq;

	recount_orphans(disk);
	for (hwq = disk->hwqs; hwq < disk->hwqs + disk->nr_hwqs; hwq++) {
		census->in_flight += hwq->orphans;
		if (hwq->orphans)
			census->oldest_orphan = min(census->oldest_orphan, hwq->since);
	}
}

static void count_tracked(struct census *census, struct iotally_disk *disk)
{
	struct iotally_hwq *hwq;

	for (hwq = disk->hwqs; hwq < disk->hwqs + disk->nr_hwqs; hwq++) {
		unsigned int in_flight = atomic_read(&hwq->in_flight);

		if (!in_flight)
			continue;
		census->in_flight += in_flight;
		census->oldest = iotally_slots_oldest(hwq, census->oldest);
	}
}

static void count_paths(struct census *census, struct iotally_disk *head)
{
	struct iotally_disk *path;

	mutex_lock(&iotally_block_lock);
	list_for_each_entry(path, &head->multipath.paths, multipath.node) {
		if (iotally_disk_counts(path)) {
			count_tracked(census, path);
			count_orphans(census, path);
		}
	}
	mutex_unlock(&iotally_block_lock);
}

static void count_disk(struct census *census, struct iotally_disk *disk)
{
	count_tracked(census, disk);
	if (!READ_ONCE(disk->has_orphans))
		return;
	mutex_lock(&iotally_block_lock);
	count_orphans(census, disk);
	mutex_unlock(&iotally_block_lock);
}

/* The sum of the run of words that begins at @first, one for each operation. */
static u64 over_ops(const u64 *words, unsigned int first)
{
	return words[first + IOTALLY_READ] + words[first + IOTALLY_WRITE] +
	       words[first + IOTALLY_DISCARD] + words[first + IOTALLY_FLUSH];
}

/*
 * The time of finished I/O plus the ages of the rest. That sum falls for a moment if
 * an I/O ends between the two readings, and for good if it ends untimed. A fall that
 * the next reading confirms is therefore let go, and the counter grows on from there.
 */
static u64 queued_time(struct iotally_disk *disk, const u64 *words, u64 ages)
{
	u64 sum = ages;

	if (disk->type == IOTALLY_DISK_HEAD)
		sum += over_ops(words, BLOCK_WORD(read_latency_ns));
	else
		sum += over_ops(words, BLOCK_WORD(read_wait_ns)) +
		       over_ops(words, BLOCK_WORD(read_service_ns));

	if (sum >= disk->queued.last)
		disk->queued.total += sum - disk->queued.last;
	disk->queued.fell = sum < disk->queued.last && !disk->queued.fell;
	if (!disk->queued.fell)
		disk->queued.last = sum;
	return disk->queued.total;
}

static void sample_disk(struct iotally_disk *disk, struct iotally_sample *sample)
{
	u64 now = sample->now, *words = sample->words, oldest;
	struct census census = { .oldest = now, .oldest_orphan = now };
	struct iotally_pending pending = { };

	if (iotally_disk_counts(disk) && disk->type == IOTALLY_DISK_MQ) {
		iotally_pending_requests(disk, over_ops(words, BLOCK_WORD(read_ios)), now, &pending);
		count_disk(&census, disk);
	} else if (iotally_disk_counts(disk)) {
		pending.count = iotally_bio_count(disk);
		iotally_bio_census(disk, sample->began, now, &pending.oldest, &pending.ages);
	}
	if (disk->type == IOTALLY_DISK_HEAD) {
		count_paths(&census, disk);
	} else if (disk->type == IOTALLY_DISK_BIO) {
		census.in_flight = pending.count;
		census.oldest = now - pending.oldest;
	}
	oldest = now - min(census.oldest, census.oldest_orphan);

	words[BLOCK_WORD(in_flight)] = census.in_flight;
	words[BLOCK_WORD(oldest_in_flight_ns)] = oldest;
	words[BLOCK_WORD(busy_ns)] = iotally_busy_read(&disk->busy, now, ktime_get_ns() - now,
						       now - census.oldest_orphan);
	/* A flush is in flight without a tag of its own, and a head misses bios from before. */
	words[BLOCK_WORD(pending)] = max(pending.count, census.in_flight);
	words[BLOCK_WORD(oldest_pending_ns)] = max(pending.oldest, oldest);
	words[BLOCK_WORD(queued_ns)] = queued_time(disk, words, pending.ages);
	words[BLOCK_WORD(frozen_ns)] = iotally_frozen_for(disk, now);
}

static u64 queue_in_flight(struct iotally_disk *disk, unsigned int queue)
{
	struct iotally_hwq *hwq = &disk->hwqs[queue];
	unsigned int orphans = 0;

	if (READ_ONCE(disk->has_orphans)) {
		mutex_lock(&iotally_block_lock);
		/* Readers go through the queues in order. */
		if (!queue)
			recount_orphans(disk);
		orphans = hwq->orphans;
		mutex_unlock(&iotally_block_lock);
	}
	return atomic_read(&hwq->in_flight) + orphans;
}

/* Under the lock of the published device, which holds off the disk's removal. */
void iotally_gauges_sample(struct iotally_disk *disk, struct iotally_sample *sample)
{
	if (sample->scope == IOTALLY_SCOPE_DEVICE)
		sample_disk(disk, sample);
	else if (iotally_disk_counts(disk))
		iotally_sample_set(sample, &disk->stats, queue, in_flight,
				   queue_in_flight(disk, sample->queue));
}
