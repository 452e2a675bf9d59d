/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What we know of a bio that its stamp does not say. Only three kinds of bio have
 * a note: one that was split, one of a cgroup with a limit, and any while someone
 * traces. So nobody looks for the notes of other bios.
 */
#ifndef IOTALLY_NOTES_H
#define IOTALLY_NOTES_H

#include "block/account.h"

/**
 * struct iotally_note - about one bio on one disk
 * @disk: that disk
 * @end: the sector after the bio, which a split does not change. It tells the
 *	note from one that an earlier bio at the same address left behind.
 * @accepted: when the bio was accepted, moved on by each later hold; or 0 for
 *	the time of its stamp
 * @held_since: when io.max last got the bio, or 0 once that hold is in @throttled
 * @throttled: the time for which io.max has held it
 * @limited: io.max has seen it from its submission on, so @throttled is whole
 * @submitter: who submitted it
 */
struct iotally_note {
	struct iotally_disk *disk;
	sector_t end;
	u64 accepted;
	u64 held_since;
	u64 throttled;
	bool limited;
	struct iotally_submitter submitter;
};

int iotally_notes_init(void);
void iotally_notes_exit(void);
void iotally_notes_sweep(struct iotally_disk *disk);
void iotally_notes_drop_submitters(void);

/* For probes. Calls for the same bio must not overlap. */
void iotally_note_begin(struct iotally_disk *disk, struct bio *bio, struct iotally_note *note);
bool iotally_note_put(struct bio *bio, const struct iotally_note *note);
bool iotally_note_take(struct iotally_disk *disk, struct bio *bio, sector_t end,
		       struct iotally_note *note);
void iotally_note_release(struct iotally_note *note, u64 when);
bool iotally_note_may_be_lost(u64 stamp);
bool iotally_notes_have_room_for_held(void);

/* Either part of a split bio. Other bios can look so too. */
static __always_inline bool iotally_may_be_split(struct bio *bio)
{
	return bio_flagged(bio, BIO_CHAIN) || bio->bi_opf & REQ_NOMERGE;
}

/* Tells even where the cgroup's row was made during the hold, and knows of no limit. */
static __always_inline bool iotally_was_held(struct bio *bio)
{
	return bio_flagged(bio, BIO_BPS_THROTTLED);
}

#endif /* IOTALLY_NOTES_H */
