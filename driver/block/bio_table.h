/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bios in flight on bio-based disks and on multipath heads.
 *
 * A bio has no field for us, and is trimmed and advanced on its way. So one
 * table for all disks holds what it was at submission, under its address.
 */
#ifndef IOTALLY_BIO_TABLE_H
#define IOTALLY_BIO_TABLE_H

#include "block/disk.h"
#include "lib/keyset.h"

struct iotally_bio_entry {
	struct iotally_disk *disk;
	u64 submitted;
	sector_t sector;
	unsigned int bytes;
	u16 cpu;
	u8 op;
	u8 partno;
};

/*
 * Whoever exchanges an entry's disk for NULL owns the entry. A disk lasts for a
 * grace period after its sweep, so under RCU an entry's disk can be used.
 */
struct iotally_bio_table {
	struct iotally_keyset bios;
	struct iotally_bio_entry *entries;
};

extern struct iotally_bio_table iotally_bio_table;
extern unsigned int iotally_bio_slots;

int iotally_bio_check_param(void);
int iotally_bio_table_prepare(void);
void iotally_bio_table_exit(void);
unsigned int iotally_bio_count(const struct iotally_disk *disk);
void iotally_bio_sweep(struct iotally_disk *disk);
void iotally_bio_census(struct iotally_disk *disk, u64 began, u64 now, u64 *oldest, u64 *ages);

/* The rest is for probes. Calls for the same bio must not overlap. */
bool iotally_bio_put(struct bio *bio, const struct iotally_bio_entry *entry);
bool iotally_bio_take(struct bio *bio, u64 *now, struct iotally_bio_entry *entry);

/* Fill in the @slot that the caller has claimed. */
static __always_inline void iotally_bio_fill(size_t slot, const struct iotally_bio_entry *entry)
{
	struct iotally_bio_entry *stored = iotally_bio_table.entries + slot;
	struct iotally_disk *disk = entry->disk;
	struct iotally_hwq *hwq = disk->hwqs + entry->cpu;
	bool first = false;

	stored->submitted = entry->submitted;
	stored->sector = entry->sector;
	stored->bytes = entry->bytes;
	stored->cpu = entry->cpu;
	stored->op = entry->op;
	stored->partno = entry->partno;
	/* A head is busy while its paths are. */
	if (disk->type == IOTALLY_DISK_HEAD)
		atomic_inc(&hwq->head_bios);
	else
		first = !atomic_fetch_inc(&hwq->in_flight);
	/* Whoever sees the disk must see the rest. */
	smp_store_release(&stored->disk, disk);
	if (first)
		iotally_busy_enter(&disk->busy, hwq, entry->submitted);
}

/* The entry of @disk that was made on @cpu is gone. */
static __always_inline void iotally_bio_leave(struct iotally_disk *disk, bool is_head,
					      unsigned int cpu, u64 now)
{
	struct iotally_hwq *hwq = disk->hwqs + cpu;

	if (is_head)
		atomic_dec(&hwq->head_bios);
	else if (atomic_dec_and_test(&hwq->in_flight))
		iotally_busy_leave(&disk->busy, hwq, now);
}

/* The entry of @bio, if it is in its @home slot and belongs to @disk, which is counting. */
static __always_inline struct iotally_bio_entry *
iotally_bio_peek(struct iotally_disk *disk, struct bio *bio, size_t *home)
{
	struct iotally_bio_table *table = &iotally_bio_table;

	*home = iotally_keyset_home(&table->bios, bio);
	if (unlikely(READ_ONCE(table->bios.keys[*home]) != bio ||
		     READ_ONCE(table->entries[*home].disk) != disk))
		return NULL;
	return table->entries + *home;
}

/* Free the @entry that iotally_bio_peek() has returned, unless a sweep has done so since. */
static __always_inline void iotally_bio_drop(struct iotally_disk *disk, bool is_head,
					     struct iotally_bio_entry *entry, size_t home, u64 now)
{
	struct iotally_disk *owner = disk;
	unsigned int cpu;

	if (unlikely(!try_cmpxchg(&entry->disk, &owner, NULL)))
		return;
	cpu = entry->cpu;
	iotally_keyset_remove_at_home(&iotally_bio_table.bios, home);
	iotally_bio_leave(disk, is_head, cpu, now);
}

#endif /* IOTALLY_BIO_TABLE_H */
