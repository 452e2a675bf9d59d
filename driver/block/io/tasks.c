// SPDX-License-Identifier: GPL-2.0
/* Tells the task PMU of the bios that tasks submit. */

#include "block/disk/lookup.h"
#include "block/disk/op.h"
#include "block/io/probes.h"
#include "task/pmu.h"

#include <trace/events/block.h>

static void count(struct bio *bio, bool top)
{
	struct iotally_disk *disk = iotally_disk_of_bio(bio);
	unsigned int op = iotally_bio_op(bio);

	if (!disk || op == IOTALLY_NOT_IO)
		return;
	if (top && disk->type == IOTALLY_DISK_BIO && disk->layer == IOTALLY_LAYER_DM)
		iotally_original_begins(bio);
	iotally_task_count(disk->dev, op, bio->bi_iter.bi_size, top);
}

/* io.max may hold the bio, and a worker submit it later. So count it now, in its own task. */
void iotally_task_bio_may_be_held(struct bio *bio)
{
	if (iotally_task_is_counted() && !bio_flagged(bio, BIO_TRACE_COMPLETION))
		count(bio, !iotally_is_parked_clone(bio) && !current->bio_list);
}

static void on_queue(void *unused, struct bio *bio)
{
	rcu_read_lock_sched();
	if (!iotally_throttle_saw(bio)) {
		bool clone = iotally_is_parked_clone(bio);

		if (iotally_task_is_counted())
			count(bio, !clone && !current->bio_list);
	}
	rcu_read_unlock_sched();
}

static void on_remap(void *unused, struct bio *bio, dev_t from, sector_t sector)
{
	rcu_read_lock_sched();
	if (iotally_task_is_counted()) {
		/* The disk below will see no block_bio_queue for a redirected bio. */
		if (iotally_bio_is_redirected(bio, from))
			count(bio, false);
		else
			iotally_clone_announced(bio, from);
	}
	rcu_read_unlock_sched();
}

static void on_complete(void *unused, struct request_queue *q, struct bio *bio)
{
	iotally_original_ends(bio);
}

static struct iotally_probes probes = {
	.probe = {
		IOTALLY_PROBE(block_bio_complete, on_complete),
		IOTALLY_PROBE(block_bio_queue, on_queue),
		IOTALLY_PROBE(block_bio_remap, on_remap),
	},
};

static int start(void)
{
	return iotally_clones_prepare() ?: iotally_probes_get(&probes);
}

static void stop(void)
{
	iotally_probes_put(&probes);
}

static struct iotally_task_feed feed __ro_after_init = { .start = start, .stop = stop };

int __init iotally_tasks_init(const struct iotally_source *source)
{
	feed.source = source;
	return iotally_probes_resolve(&probes) ?: iotally_task_pmu_init(&feed);
}

void iotally_tasks_exit(void)
{
	iotally_task_pmu_exit();
	tracepoint_synchronize_unregister();
	iotally_clones_exit();
}
