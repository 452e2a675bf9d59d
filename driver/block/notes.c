// SPDX-License-Identifier: GPL-2.0
/*
 * A note is changed by taking it out of the table and putting it back. Whoever
 * exchanges its disk for NULL owns it, and a disk lasts for a grace period after
 * its sweep, as in bio_table.c.
 */

#include "block/bio_table.h"
#include "block/notes.h"
#include "lib/alloc.h"
#include "lib/clock.h"
#include "lib/keyset.h"

/* The kernel stamps the rest of a split bio a moment after our probe. */
#define RESTAMP_WITHIN NSEC_PER_MSEC

static struct iotally_keyset bios;
static struct iotally_note *notes;
/* When a note last found the table full. */
static u64 last_loss;
/* The notes of bios that io.max has seen. */
static atomic_t nr_limited;

static bool take_slot(unsigned int slot, struct iotally_disk *disk, struct iotally_note *copy)
{
	if (cmpxchg(&notes[slot].disk, disk, NULL) != disk)
		return false;
	*copy = notes[slot];
	copy->disk = disk;
	iotally_keyset_remove(&bios, slot);
	atomic_dec(&disk->nr_notes);
	if (copy->limited)
		atomic_dec(&nr_limited);
	return true;
}

static bool take_any(struct bio *bio, struct iotally_note *note)
{
	int slot = iotally_keyset_find(&bios, bio);
	struct iotally_disk *disk;

	if (slot < 0)
		return false;
	/* A sweep may have handed the slot on: it is still ours if the key is, afterwards. */
	disk = smp_load_acquire(&notes[slot].disk);
	return disk && READ_ONCE(bios.keys[slot]) == bio && take_slot(slot, disk, note);
}

/* The note of @bio on @disk or on its head, if it has one. @end is the bio's. */
bool iotally_note_take(struct iotally_disk *disk, struct bio *bio, sector_t end,
		       struct iotally_note *note)
{
	if (!atomic_read(&disk->nr_notes) && !(disk->head && atomic_read(&disk->head->nr_notes)))
		return false;
	/* A stopped disk's note must not be put back after that disk's sweep. */
	return take_any(bio, note) && (note->disk == disk || note->disk == disk->head) &&
	       note->end == end && iotally_disk_counts(note->disk);
}

/* io.max holds any number of bios. They leave most of the table to the splits of other cgroups. */
bool iotally_notes_have_room_for_held(void)
{
	return atomic_read(&nr_limited) < DIV_ROUND_UP(bios.size, 3);
}

/* Fill in a new note for @bio, which the current task is submitting. */
void iotally_note_begin(struct iotally_disk *disk, struct bio *bio, struct iotally_note *note)
{
	*note = (struct iotally_note){
		.disk = disk,
		.end = bio_end_sector(bio),
		.submitter.pid = task_tgid_nr(current),
	};
	strscpy(note->submitter.comm, current->comm, sizeof(note->submitter.comm));
}

/* Returns false if the table is full. */
bool iotally_note_put(struct bio *bio, const struct iotally_note *note)
{
	struct iotally_note copy;
	int slot;

	/* An earlier bio at this address may have left one. */
	take_any(bio, &copy);
	slot = iotally_keyset_add(&bios, bio);
	if (slot < 0) {
		WRITE_ONCE(last_loss, iotally_clock());
		return false;
	}
	copy = *note;
	copy.disk = NULL;
	notes[slot] = copy;
	atomic_inc(&note->disk->nr_notes);
	if (note->limited)
		atomic_inc(&nr_limited);
	/* Whoever sees the disk must see the rest. */
	smp_store_release(&notes[slot].disk, note->disk);
	return true;
}

/* The block layer has had the bio since @when. If io.max held it before that, count the hold. */
void iotally_note_release(struct iotally_note *note, u64 when)
{
	u64 hold = note->held_since ? iotally_interval(note->held_since, when) : 0;

	note->held_since = 0;
	note->throttled += hold;
	note->accepted = note->accepted ? note->accepted + hold : when;
}

/* True if a bio with this stamp may have been split while the table was full. */
bool iotally_note_may_be_lost(u64 stamp)
{
	u64 loss = READ_ONCE(last_loss);

	return loss && stamp < loss + RESTAMP_WITHIN;
}

static void sweep(bool submitters)
{
	struct iotally_note copy;
	unsigned int slot;

	/* No disk is freed without this lock. */
	lockdep_assert_held(&iotally_block_lock);
	for (slot = 0; slot < bios.size; slot++) {
		struct iotally_note *note = &notes[slot];
		/* Pairs with iotally_note_put(). */
		struct iotally_disk *disk = smp_load_acquire(&note->disk);

		if (!disk)
			continue;
		if (!iotally_disk_counts(disk) ||
		    (submitters && !READ_ONCE(note->limited) && !READ_ONCE(note->accepted)))
			take_slot(slot, disk, &copy);
	}
}

/* Forget the notes of @disk, which has stopped, and those of all other stopped disks. */
void iotally_notes_sweep(struct iotally_disk *disk)
{
	if (atomic_read(&disk->nr_notes))
		sweep(false);
}

/* Tracing has ended, so no completion will look for a note that only names a submitter. */
void iotally_notes_drop_submitters(void)
{
	mutex_lock(&iotally_block_lock);
	sweep(true);
	mutex_unlock(&iotally_block_lock);
}

int __init iotally_notes_init(void)
{
	unsigned int size = ALIGN(iotally_bio_slots / 4, IOTALLY_KEYSET_WINDOW);

	notes = iotally_zalloc_tight(size * sizeof(*notes), NUMA_NO_NODE);
	return notes ? iotally_keyset_init(&bios, size) : -ENOMEM;
}

/* Also after a failure of iotally_notes_init(). */
void iotally_notes_exit(void)
{
	iotally_keyset_free(&bios);
	kvfree(notes);
}
