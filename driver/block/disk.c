// SPDX-License-Identifier: GPL-2.0
/* A disk as a device of the core: what it can supply, and how it starts and stops counting. */

#include <linux/slab.h>

#include "block/block.h"

DEFINE_MUTEX(iotally_block_lock);

static const char *const type_names[] = {
	[IOTALLY_DISK_MQ] = "mq",
	[IOTALLY_DISK_BIO] = "bio",
	[IOTALLY_DISK_HEAD] = "head",
};

static const char *const layer_names[] = {
	[IOTALLY_LAYER_DISK] = "disk",
	[IOTALLY_LAYER_PATH] = "path",
	[IOTALLY_LAYER_MULTIPATH] = "multipath",
	[IOTALLY_LAYER_LOOP] = "loop",
	[IOTALLY_LAYER_DM] = "dm",
	[IOTALLY_LAYER_MD] = "md",
	[IOTALLY_LAYER_VIRTUAL] = "virtual",
};
static_assert(ARRAY_SIZE(layer_names) == IOTALLY_NR_LAYERS);

struct iotally_disk *iotally_disk_alloc(unsigned int nr_hwqs)
{
	struct iotally_disk *disk = iotally_zalloc(struct_size(disk, hwqs, nr_hwqs), NUMA_NO_NODE);
	unsigned int queue;

	if (!disk)
		return NULL;
	kref_init(&disk->ref);
	spin_lock_init(&disk->busy.lock);
	INIT_LIST_HEAD(&disk->multipath.node);
	INIT_LIST_HEAD(&disk->multipath.paths);
	disk->nr_hwqs = nr_hwqs;
	for (queue = 0; queue < nr_hwqs; queue++)
		disk->hwqs[queue].disk = disk;
	return disk;
}

static void disk_free(struct kref *ref)
{
	struct iotally_disk *disk = container_of(ref, struct iotally_disk, ref);

	iotally_multipath_leave(disk);
	iotally_slots_put(disk);
	if (disk->head)
		iotally_disk_put(disk->head);
	kvfree(disk);
}

void iotally_disk_put(struct iotally_disk *disk)
{
	lockdep_assert_held(&iotally_block_lock);
	kref_put(&disk->ref, disk_free);
}

/* Safe in the I/O path, and cheap when it has been done before. */
static void hide(struct iotally_disk *disk, unsigned int first, unsigned int last)
{
	for (; first <= last; first++)
		if (!test_bit(first, disk->dev->absent))
			set_bit(first, disk->dev->absent);
}

void iotally_disk_hide_unsupported(struct iotally_disk *disk)
{
	if (disk->type == IOTALLY_DISK_BIO) {
		hide(disk, BLOCK_WORD(read_wait_ns), BLOCK_WORD(flush_wait_ns));
		hide(disk, BLOCK_WORD(wait_untimed), BLOCK_WORD(wait_untimed));
		hide(disk, BLOCK_WORD(merges), BLOCK_WORD(requeues));
		/* Without a cache it may pass bios on unannounced, which would look like a hang. */
		if (str_has_prefix(disk->dev->name, "bcache"))
			iotally_disk_hide_completions(disk);
	} else {
		hide(disk, BLOCK_WORD(bios_untracked), BLOCK_WORD(bios_untracked));
	}
	if (!disk->controller)
		hide(disk, BLOCK_WORD(interrupts), BLOCK_WORD(interrupts));
}

/* What is wrong as soon as any completion is missed. */
static void hide_sums_over_ops(struct iotally_disk *disk)
{
	hide(disk, BLOCK_WORD(service_untimed), BLOCK_WORD(service_untimed));
	hide(disk, BLOCK_WORD(completed_hardirq), BLOCK_WORD(completed_remote));
	hide(disk, BLOCK_WORD(in_flight), BLOCK_WORD(errors_other));
}

/* From now on its bios count when they are submitted. */
void iotally_disk_hide_completions(struct iotally_disk *disk)
{
	hide(disk, BLOCK_WORD(read_errors), BLOCK_WORD(flush_service_ns));
	hide_sums_over_ops(disk);
	WRITE_ONCE(disk->blind, true);
}

/* Some of its reads, or of its writes, are not seen at all. */
void iotally_disk_hide_op(struct iotally_disk *disk, enum iotally_op op)
{
	static const u8 runs[] = {
		BLOCK_WORD(read_errors), BLOCK_WORD(read_service_ns), BLOCK_WORD(read_size_bytes),
		BLOCK_WORD(read_bytes), BLOCK_WORD(read_ios),
	};
	unsigned int i;

	if (test_bit(BLOCK_WORD(read_ios) + op, disk->dev->absent))
		return;
	hide_sums_over_ops(disk);
	for (i = 0; i < ARRAY_SIZE(runs); i++)
		hide(disk, runs[i] + op, runs[i] + op);
}

/* A head needs none: its paths count for it. */
static struct iotally_probes *probes_of(const struct iotally_disk *disk)
{
	if (disk->type == IOTALLY_DISK_HEAD)
		return NULL;
	return disk->type == IOTALLY_DISK_MQ ? &iotally_request_probes : &iotally_bio_probes;
}

static int get_probes(struct iotally_disk *disk)
{
	struct iotally_probes *probes = probes_of(disk);
	int err;

	if (!probes)
		return 0;
	err = iotally_probes_get(probes);
	if (err || !disk->controller)
		return err;
	err = iotally_probes_get(&iotally_irq_probes);
	if (err)
		iotally_probes_put(probes);
	return err;
}

static int start(struct iotally_disk *disk)
{
	int err = get_probes(disk);
	unsigned int queue;
	u64 now;

	if (err)
		return err;
	if (disk->controller)
		iotally_link(disk->dev, BLOCK_WORD(interrupts),
			     iotally_controller_counter(disk->controller));
	if (disk->type == IOTALLY_DISK_BIO)
		iotally_rw_page_watch(disk);
	now = ktime_get_ns();
	for (queue = 0; disk->type == IOTALLY_DISK_MQ && queue < disk->nr_hwqs; queue++)
		iotally_gauges_start(&disk->hwqs[queue], now);
	iotally_busy_run(&disk->busy, now, true);
	/* Paths find their head by this, and then use its device. */
	smp_store_release(&disk->state, IOTALLY_COUNTING);
	iotally_lookup_set(disk->queue_id, disk);
	return 0;
}

void iotally_disk_stop(struct iotally_disk *disk)
{
	lockdep_assert_held(&iotally_block_lock);
	if (disk->state != IOTALLY_COUNTING)
		return;
	WRITE_ONCE(disk->state, IOTALLY_STOPPING);
	/* A bio that misses the disk stays in the table, and must not pass for abandoned. */
	smp_wmb();
	if (iotally_lookup_has(disk))
		iotally_lookup_set(disk->queue_id, NULL);
	iotally_busy_run(&disk->busy, ktime_get_ns(), false);
	iotally_unlink(disk->dev);
}

/* A grace period after iotally_disk_stop(). */
void iotally_disk_settle(struct iotally_disk *disk)
{
	lockdep_assert_held(&iotally_block_lock);
	if (disk->state != IOTALLY_STOPPING)
		return;
	if (disk->type == IOTALLY_DISK_MQ) {
		iotally_slots_sweep(disk);
		iotally_partial_sweep(disk);
	} else if (disk->type == IOTALLY_DISK_BIO) {
		iotally_bio_sweep(disk);
		iotally_rw_page_unwatch(disk);
	}
	if (disk->controller)
		iotally_probes_put(&iotally_irq_probes);
	if (probes_of(disk))
		iotally_probes_put(probes_of(disk));
	WRITE_ONCE(disk->state, IOTALLY_IDLE);
}

static struct iotally_disk *disk_of(struct iotally_handle *handle)
{
	return container_of(handle, struct iotally_disk, stats.handle);
}

static int op_start(struct iotally_handle *handle)
{
	int err;

	mutex_lock(&iotally_block_lock);
	err = start(disk_of(handle));
	mutex_unlock(&iotally_block_lock);
	return err;
}

static void op_stop(struct iotally_handle *handle)
{
	mutex_lock(&iotally_block_lock);
	iotally_disk_stop(disk_of(handle));
	mutex_unlock(&iotally_block_lock);
}

static void op_settle(struct iotally_handle *handle)
{
	mutex_lock(&iotally_block_lock);
	iotally_disk_settle(disk_of(handle));
	mutex_unlock(&iotally_block_lock);
}

static bool op_grow(struct iotally_handle *handle)
{
	struct iotally_disk *disk = disk_of(handle);
	bool done;

	mutex_lock(&iotally_block_lock);
	done = !disk->tags || iotally_slots_supply(disk);
	mutex_unlock(&iotally_block_lock);
	return done;
}

static unsigned int op_nr_queues(struct iotally_handle *handle)
{
	return READ_ONCE(disk_of(handle)->gendisk->queue->nr_hw_queues);
}

static void op_sample(struct iotally_handle *handle, unsigned int scope, u64 now, u64 *words)
{
	iotally_gauges_sample(disk_of(handle), scope, now, words);
}

static void op_describe(struct iotally_handle *handle, struct seq_file *m)
{
	struct iotally_disk *disk = disk_of(handle);

	iotally_snapshot_text(m, " type=", type_names[disk->type]);
	iotally_snapshot_text(m, " layer=", layer_names[disk->layer]);
	if (disk->devno) {
		seq_put_decimal_ull(m, " devno=", MAJOR(disk->devno));
		seq_put_decimal_ull(m, ":", MINOR(disk->devno));
	}
	if (disk->head)
		iotally_snapshot_text(m, " head=", disk->head->multipath.name);
}

static void op_annotate_queue(struct seq_file *m, const u64 *words)
{
	s64 timed = words[BLOCK_QUEUE_WORD(ios)] - words[BLOCK_QUEUE_WORD(untimed)];

	if (timed > 0)
		seq_printf(m, " mean_service_ns=%llu", words[BLOCK_QUEUE_WORD(service_ns)] / timed);
}

const struct iotally_device_ops iotally_disk_ops = {
	.start = op_start,
	.stop = op_stop,
	.settle = op_settle,
	.grow = op_grow,
	.nr_queues = op_nr_queues,
	.sample = op_sample,
	.describe = op_describe,
	.annotate_queue = op_annotate_queue,
};
