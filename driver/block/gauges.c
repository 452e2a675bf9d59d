// SPDX-License-Identifier: GPL-2.0
/* What is in flight, worked out when someone asks. */

#include "block/block.h"

#define ALL_QUEUES UINT_MAX

struct census {
	struct iotally_disk *disk;
	unsigned int queue;
	unsigned int in_flight;
	unsigned int orphans;
	u64 oldest;
};

/* A request has held its tag since its issue. If the slot is older than our start, so is it. */
static bool count_orphan(struct request *rq, void *data)
{
	struct census *census = data;
	struct iotally_disk *disk = census->disk;
	struct iotally_slot *slot;
	unsigned int queue;

	if (rq->q != disk->gendisk->queue || iotally_op_of(rq->cmd_flags) == IOTALLY_NOT_IO)
		return true;
	queue = rq->mq_hctx->queue_num;
	if (queue >= disk->nr_hwqs || (census->queue != ALL_QUEUES && census->queue != queue))
		return true;
	slot = iotally_slot(&disk->hwqs[queue], READ_ONCE(rq->tag));
	if (slot && READ_ONCE(slot->issued) < disk->since)
		census->orphans++;
	return true;
}

/*
 * A disk may be hung already when counting begins. Its requests are in no slot,
 * so ask the block layer, until none is left. They are at least as old as that.
 */
static void count_orphans(struct census *census)
{
	struct iotally_disk *disk = census->disk;
	unsigned int before = census->orphans;
	struct blk_mq_tag_set *set;

	if (!READ_ONCE(disk->has_orphans) || disk->removed)
		return;
	/* Whoever holds this may be changing the tags, or waiting for those very requests. */
	set = disk->gendisk->queue->tag_set;
	if (!mutex_trylock(&set->tag_list_lock))
		return;
	blk_mq_tagset_busy_iter(set, count_orphan, census);
	mutex_unlock(&set->tag_list_lock);

	if (census->orphans > before)
		census->oldest = min(census->oldest, disk->since);
	else if (census->queue == ALL_QUEUES)
		WRITE_ONCE(disk->has_orphans, false);
}

static void count_disk(struct census *census, struct iotally_disk *disk)
{
	struct iotally_hwq *hwq;

	if (!iotally_disk_counts(disk))
		return;
	for (hwq = disk->hwqs; hwq < disk->hwqs + disk->nr_hwqs; hwq++) {
		unsigned int in_flight = atomic_read(&hwq->in_flight);

		if (!in_flight)
			continue;
		census->in_flight += in_flight;
		if (disk->type == IOTALLY_DISK_BIO)
			census->oldest = iotally_bio_oldest(disk, census->oldest);
		else
			census->oldest = iotally_slots_oldest(hwq, census->oldest);
	}
	census->disk = disk;
	count_orphans(census);
}

static void sample_disk(struct iotally_disk *disk, u64 now, u64 *words)
{
	struct census census = { .queue = ALL_QUEUES, .oldest = now };
	struct iotally_disk *path;

	if (disk->type == IOTALLY_DISK_HEAD) {
		mutex_lock(&iotally_block_lock);
		list_for_each_entry(path, &disk->multipath.paths, multipath.node)
			count_disk(&census, path);
		mutex_unlock(&iotally_block_lock);
	} else {
		count_disk(&census, disk);
	}
	words[BLOCK_WORD(in_flight)] = census.in_flight + census.orphans;
	words[BLOCK_WORD(oldest_in_flight_ns)] = now - census.oldest;
	words[BLOCK_WORD(busy_ns)] = iotally_busy_read(&disk->busy, now, census.orphans);
}

/* Under the lock of the published device, which holds off the disk's removal. */
void iotally_gauges_sample(struct iotally_disk *disk, unsigned int scope, u64 now, u64 *words)
{
	struct census census = { .disk = disk, .queue = scope - IOTALLY_QUEUE_SCOPE(0) };

	if (scope == IOTALLY_DEVICE_SCOPE) {
		sample_disk(disk, now, words);
	} else if (iotally_disk_counts(disk)) {
		count_orphans(&census);
		words[BLOCK_QUEUE_WORD(in_flight)] =
			atomic_read(&disk->hwqs[census.queue].in_flight) + census.orphans;
	}
}
