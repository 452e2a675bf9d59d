// SPDX-License-Identifier: GPL-2.0
/*
 * The probes for bio-based disks.
 *
 * A bio has no field for us, and is trimmed and advanced on its way. So one
 * table for all disks holds what it was at submission, under its address.
 * Fragments of a split bio complete without an entry, and are ignored.
 */

#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "block/absent.h"
#include "block/account.h"
#include "block/bio.h"
#include "block/lookup.h"
#include "lib/alloc.h"
#include "lib/clock.h"
#include "lib/keyset.h"
#include "lib/log.h"

#include <trace/events/block.h>

#define MAX_SLOTS SZ_4M

static unsigned int nr_slots = SZ_32K;
module_param_named(bio_slots, nr_slots, uint, 0444);
MODULE_PARM_DESC(bio_slots, "Size of the table of bios in flight, at 40 bytes each (default: 32768)");

/* Whoever exchanges @disk for NULL owns the entry. The disk outlasts its sweep by a grace period. */
struct entry {
	struct iotally_disk *disk;
	u64 submitted;
	sector_t sector;
	unsigned int bytes;
	u16 cpu;
	u8 op;
};

static struct iotally_keyset bios;
static struct entry *entries;

static struct iotally_disk *bio_disk(struct request_queue *q)
{
	struct iotally_disk *disk = iotally_disk_lookup(q);

	return disk && disk->type == IOTALLY_DISK_BIO ? disk : NULL;
}

static bool take_slot(unsigned int slot, struct iotally_disk *disk, u64 now, struct entry *copy)
{
	if (cmpxchg(&entries[slot].disk, disk, NULL) != disk)
		return false;
	*copy = entries[slot];
	copy->disk = disk;
	iotally_keyset_remove(&bios, slot);
	iotally_hwq_leave(disk, disk->hwqs, now);
	return true;
}

/* Returns whether @bio had an entry, on a disk that is counting. */
static bool take(struct bio *bio, u64 *now, struct entry *copy)
{
	int slot = iotally_keyset_find(&bios, bio);
	struct iotally_disk *disk;

	if (slot < 0)
		return false;
	/* A sweep may have handed the slot on: it is still ours if the key is, afterwards. */
	disk = smp_load_acquire(&entries[slot].disk);
	if (!disk || READ_ONCE(bios.keys[slot]) != bio)
		return false;
	*now = iotally_clock();
	return take_slot(slot, disk, *now, copy) && iotally_disk_counts(disk);
}

static struct iotally_io io_of(const struct entry *entry)
{
	return (struct iotally_io){
		.parts = IOTALLY_TRANSFER | IOTALLY_END,
		.op = entry->op,
		.queue = IOTALLY_NO_QUEUE,
		.bytes = entry->bytes,
		.sector = entry->sector,
		.wait = IOTALLY_UNTIMED,
		.service = IOTALLY_UNTIMED,
	};
}

/* An empty write that asks for a flush counts as both, as it does on a blk-mq disk. */
static void account(struct iotally_disk *disk, struct iotally_io *io)
{
	iotally_account(disk, io);
	if (io->op != IOTALLY_FLUSH)
		return;
	io->parts ^= IOTALLY_TRANSFER | IOTALLY_EMPTY;
	io->op = IOTALLY_WRITE;
	io->service = IOTALLY_UNTIMED;
	iotally_account(disk, io);
}

/* Count a bio whose end we will not see. */
static void account_unseen(const struct entry *entry)
{
	struct iotally_io io = io_of(entry);

	account(entry->disk, &io);
}

/* If @bio has an entry, its disk let it go without a completion, and will do so again. */
static void drop_abandoned(struct bio *bio)
{
	struct entry entry;
	u64 now;

	if (likely(!take(bio, &now, &entry)))
		return;
	iotally_disk_hide_completions(entry.disk);
	account_unseen(&entry);
}

static void submit(struct iotally_disk *disk, struct bio *bio)
{
	struct entry entry = {
		.op = iotally_bio_op(bio),
		.bytes = bio->bi_iter.bi_size,
		.cpu = smp_processor_id(),
	};
	int slot = -1;

	if (entry.op == IOTALLY_NOT_IO)
		return;
	if (entry.op != IOTALLY_FLUSH)
		entry.sector = bio->bi_iter.bi_sector;
	if (likely(!READ_ONCE(disk->no_completions))) {
		slot = iotally_keyset_add(&bios, bio);
		if (slot < 0)
			iotally_inc(&disk->stats, bios_untracked);
	}
	if (unlikely(slot < 0)) {
		entry.disk = disk;
		account_unseen(&entry);
		return;
	}
	entry.submitted = iotally_clock();
	entries[slot] = entry;
	iotally_hwq_enter(disk, disk->hwqs, entry.submitted);
	/* Whoever sees the disk must see the rest. */
	smp_store_release(&entries[slot].disk, disk);
}

static void on_queue(void *unused, struct bio *bio)
{
	struct iotally_disk *disk;

	iotally_probe_enter();
	disk = bio_disk(bio->bi_bdev->bd_disk->queue);
	if (disk) {
		drop_abandoned(bio);
		submit(disk, bio);
	}
	iotally_probe_exit();
}

/* A bio that is passed on itself is neither completed here nor announced there. */
static void on_remap(void *unused, struct bio *bio, dev_t from, sector_t sector)
{
	struct iotally_disk *to;

	if (likely(!iotally_bio_is_redirected(bio, from)))
		return;
	iotally_probe_enter();
	to = iotally_disk_lookup(bio->bi_bdev->bd_disk->queue);
	/* That is how each bio gets from a multipath head to its path. */
	if (!to || !to->head)
		drop_abandoned(bio);
	if (to && to->type == IOTALLY_DISK_BIO)
		submit(to, bio);
	iotally_probe_exit();
}

static void finish(struct bio *bio)
{
	struct iotally_io io;
	struct entry entry;
	u64 now;

	if (!take(bio, &now, &entry))
		return;
	io = io_of(&entry);
	io.service = iotally_interval(entry.submitted, now);
	io.status = bio->bi_status;
	io.polled = bio->bi_opf & REQ_POLLED;
	io.remote = entry.cpu != smp_processor_id();
	io.parts |= IOTALLY_OUTCOME;
	account(entry.disk, &io);
}

static void on_complete(void *unused, struct request_queue *q, struct bio *bio)
{
	/* The entry knows its disk. A driver may have pointed the bio at another. */
	iotally_probe_enter();
	finish(bio);
	iotally_probe_exit();
}

struct iotally_probes iotally_bio_probes = {
	.probe = {
		IOTALLY_PROBE(block_bio_complete, on_complete),
		IOTALLY_PROBE(block_bio_remap, on_remap),
		IOTALLY_PROBE(block_bio_queue, on_queue),
	},
};

/* Forget the bios of a disk whose completions we no longer see. */
void iotally_bio_sweep(struct iotally_disk *disk)
{
	u64 now = ktime_get_ns();
	struct entry entry;
	unsigned int slot;

	for (slot = 0; slot < nr_slots && atomic_read(&disk->hwqs->in_flight); slot++)
		if (READ_ONCE(entries[slot].disk) == disk)
			take_slot(slot, disk, now, &entry);
}

/* The earlier of @oldest and the submission of the disk's oldest bio. */
u64 iotally_bio_oldest(struct iotally_disk *disk, u64 oldest)
{
	unsigned int slot;

	for (slot = 0; slot < nr_slots; slot++) {
		/* The keys are denser than the entries. The acquire pairs with submit(). */
		if (READ_ONCE(bios.keys[slot]) && smp_load_acquire(&entries[slot].disk) == disk)
			oldest = min_t(u64, oldest, READ_ONCE(entries[slot].submitted));
	}
	return oldest;
}

/* A host without bio-based disks needs no table. */
int iotally_bio_prepare(void)
{
	lockdep_assert_held(&iotally_block_lock);
	if (!entries)
		entries = iotally_zalloc(nr_slots * sizeof(*entries), NUMA_NO_NODE);
	if (!entries)
		return -ENOMEM;
	return bios.keys ? 0 : iotally_keyset_init(&bios, nr_slots);
}

int __init iotally_bio_check_param(void)
{
	if (nr_slots && nr_slots <= MAX_SLOTS && !(nr_slots % IOTALLY_KEYSET_WINDOW))
		return 0;
	pr_err("bio_slots=%u: give a multiple of %d, up to %d\n", nr_slots, IOTALLY_KEYSET_WINDOW,
	       MAX_SLOTS);
	return -EINVAL;
}

void iotally_bio_exit(void)
{
	iotally_keyset_free(&bios);
	kvfree(entries);
}
