// SPDX-License-Identifier: GPL-2.0
/* The general ways into and out of the table of bios, and the scans of it. */

#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "block/bio_table.h"
#include "lib/alloc.h"
#include "lib/clock.h"
#include "lib/log.h"

#define MAX_SLOTS	SZ_4M
/* With these, the bios of two CPUs seldom have their keys in one cache line. */
#define SLOTS_PER_CPU	SZ_2K

unsigned int iotally_bio_slots;
module_param_named(bio_slots, iotally_bio_slots, uint, 0444);
MODULE_PARM_DESC(bio_slots,
		 "Size of the table of bios in flight, at 40 bytes each (default: 2048 per CPU, from 32768 to 262144)");

struct iotally_bio_table iotally_bio_table __read_mostly;
static struct iotally_bio_table *const table = &iotally_bio_table;

/* Guards every disk's census, and the time of the last scan. */
static DEFINE_MUTEX(census_lock);
static u64 last_scan;

/* Returns false if the table is full. */
bool iotally_bio_put(struct bio *bio, const struct iotally_bio_entry *entry)
{
	int slot = iotally_keyset_add(&table->bios, bio);

	if (slot >= 0)
		iotally_bio_fill(slot, entry);
	return slot >= 0;
}

static bool take_slot(unsigned int slot, struct iotally_disk *disk, u64 now,
		      struct iotally_bio_entry *copy)
{
	if (cmpxchg(&table->entries[slot].disk, disk, NULL) != disk)
		return false;
	*copy = table->entries[slot];
	copy->disk = disk;
	iotally_keyset_remove(&table->bios, slot);
	iotally_bio_leave(disk, disk->type == IOTALLY_DISK_HEAD, copy->cpu, now);
	return true;
}

/* Returns whether @bio had an entry, on a disk that is counting. If so, it sets @now. */
bool iotally_bio_take(struct bio *bio, u64 *now, struct iotally_bio_entry *entry)
{
	struct iotally_disk *disk;
	int slot;

	/* Pairs with iotally_bio_table_prepare(). */
	if (!smp_load_acquire(&table->entries))
		return false;
	slot = iotally_keyset_find(&table->bios, bio);
	if (slot < 0)
		return false;
	/* A sweep may have handed the slot on: it is still ours if the key is, afterwards. */
	disk = smp_load_acquire(&table->entries[slot].disk);
	if (!disk || READ_ONCE(table->bios.keys[slot]) != bio)
		return false;
	*now = iotally_clock();
	return take_slot(slot, disk, *now, entry) && iotally_disk_counts(disk);
}

/* The disk of the entry in @slot, or NULL. The keys are denser than the entries, so go first. */
static struct iotally_disk *disk_in(unsigned int slot)
{
	/* Pairs with iotally_bio_put(). */
	return READ_ONCE(table->bios.keys[slot]) ? smp_load_acquire(&table->entries[slot].disk) : NULL;
}

/* How many entries @disk has. */
unsigned int iotally_bio_count(const struct iotally_disk *disk)
{
	const struct iotally_hwq *hwq;
	unsigned int count = 0;

	for (hwq = disk->hwqs; hwq < disk->hwqs + disk->nr_hwqs; hwq++)
		count += atomic_read(disk->type == IOTALLY_DISK_HEAD ? &hwq->head_bios :
								       &hwq->in_flight);
	return count;
}

/*
 * Forget the bios of @disk, whose completions we no longer see. This takes those
 * of all stopped disks, so that the others need no scan of their own.
 */
void iotally_bio_sweep(struct iotally_disk *disk)
{
	struct iotally_bio_entry entry;
	u64 now = ktime_get_ns();
	unsigned int slot;

	/* No disk is freed without this lock. */
	lockdep_assert_held(&iotally_block_lock);
	if (!iotally_bio_count(disk))
		return;
	for (slot = 0; slot < iotally_bio_slots; slot++) {
		struct iotally_disk *owner = disk_in(slot);

		if (owner && !iotally_disk_counts(owner))
			take_slot(slot, owner, now, &entry);
	}
}

static void add_to_census(unsigned int slot)
{
	struct iotally_disk *disk = disk_in(slot);
	u64 age;

	if (!disk)
		return;
	if (disk->census.scanned != last_scan) {
		disk->census.scanned = last_scan;
		disk->census.oldest = 0;
		disk->census.ages = 0;
	}
	age = iotally_interval(READ_ONCE(table->entries[slot].submitted), last_scan);
	disk->census.oldest = max(disk->census.oldest, age);
	disk->census.ages += age;
}

/**
 * iotally_bio_census() - find the ages of a disk's bios
 * @disk: the disk
 * @began: any scan since then will do, so a reader of many disks causes one at most
 * @now: the time of the reading
 * @oldest: gets the age of the oldest, at @now or at an earlier scan
 * @ages: gets the sum of all
 */
void iotally_bio_census(struct iotally_disk *disk, u64 began, u64 now, u64 *oldest, u64 *ages)
{
	unsigned int slot;

	*oldest = 0;
	*ages = 0;
	if (!iotally_bio_count(disk))
		return;
	mutex_lock(&census_lock);
	if (last_scan < began) {
		last_scan = ktime_get_ns();
		rcu_read_lock();
		for (slot = 0; slot < iotally_bio_slots; slot++)
			add_to_census(slot);
		rcu_read_unlock();
	}
	if (disk->census.scanned == last_scan) {
		*oldest = iotally_interval(last_scan - disk->census.oldest, min(now, last_scan));
		*ages = disk->census.ages;
	}
	mutex_unlock(&census_lock);
}

/* A host with only plain blk-mq disks needs no table. */
int iotally_bio_table_prepare(void)
{
	void *memory;

	lockdep_assert_held(&iotally_block_lock);
	if (table->entries)
		return 0;
	if (!table->bios.keys && iotally_keyset_init(&table->bios, iotally_bio_slots))
		return -ENOMEM;
	memory = iotally_zalloc(iotally_bio_slots * sizeof(*table->entries), NUMA_NO_NODE);
	/* Probes may be running already, and must find the keys. */
	smp_store_release(&table->entries, memory);
	return memory ? 0 : -ENOMEM;
}

int __init iotally_bio_check_param(void)
{
	unsigned int slots = iotally_bio_slots;

	if (!slots)
		iotally_bio_slots = clamp_val(SLOTS_PER_CPU * num_online_cpus(), SZ_32K, SZ_256K);
	if (slots <= MAX_SLOTS && !(slots % IOTALLY_KEYSET_WINDOW))
		return 0;
	pr_err("bio_slots=%u: give a multiple of %d, up to %d\n", slots, IOTALLY_KEYSET_WINDOW,
	       MAX_SLOTS);
	return -EINVAL;
}

void iotally_bio_table_exit(void)
{
	iotally_keyset_free(&table->bios);
	kvfree(table->entries);
}
