// SPDX-License-Identifier: GPL-2.0
/* Makes the table of bios, and scans it. */

#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "block/state/bio_table.h"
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

/* @disk has stopped, and was seen in @entry. */
void iotally_bio_evict(struct iotally_bio_entry *entry, struct iotally_disk *disk)
{
	if (cmpxchg(&entry->disk, disk, NULL) == disk)
		iotally_bio_remove(entry, disk, ktime_get_ns());
}

/* On a multipath head, the front gets an entry of its own, because its path looks for one. */
void iotally_bio_split(struct bio *front, struct bio *rest)
{
	struct iotally_bio_entry *entry = iotally_bio_find(rest), part;
	int index;

	if (!entry || entry->disk->type != IOTALLY_DISK_HEAD)
		return;
	part = *entry;
	part.bytes = front->bi_iter.bi_size;
	entry->bytes = rest->bi_iter.bi_size;
	entry->sector = rest->bi_iter.bi_sector;
	/* An earlier bio at this address may have left one. */
	entry = iotally_bio_find(front);
	if (entry)
		iotally_bio_remove(entry, entry->disk, iotally_clock());
	index = iotally_keyset_add(&table->bios, front);
	if (index >= 0)
		iotally_bio_fill(index, &part);
}

/* The disk of the entry in @index, or NULL. The keys are denser than the entries, so go first. */
static struct iotally_disk *disk_in(unsigned int index)
{
	/* Pairs with iotally_bio_fill(). */
	return READ_ONCE(table->bios.keys[index]) ? smp_load_acquire(&table->entries[index].disk) :
						    NULL;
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

/* Forget the bios of @disk, which stopped a grace period ago. */
void iotally_bio_sweep(struct iotally_disk *disk)
{
	unsigned int index;

	if (!iotally_bio_count(disk))
		return;
	for (index = 0; index < iotally_bio_slots; index++)
		if (disk_in(index) == disk)
			iotally_bio_evict(&table->entries[index], disk);
}

static void add_to_census(unsigned int index)
{
	struct iotally_disk *disk = disk_in(index);
	u64 age;

	if (!disk)
		return;
	if (disk->census.scanned != last_scan) {
		disk->census.scanned = last_scan;
		disk->census.oldest = 0;
		disk->census.ages = 0;
	}
	age = iotally_interval(READ_ONCE(table->entries[index].submitted), last_scan);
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
	unsigned int index;

	*oldest = 0;
	*ages = 0;
	if (!iotally_bio_count(disk))
		return;
	mutex_lock(&census_lock);
	if (last_scan < began) {
		last_scan = ktime_get_ns();
		rcu_read_lock();
		for (index = 0; index < iotally_bio_slots; index++)
			add_to_census(index);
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
