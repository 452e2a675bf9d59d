// SPDX-License-Identifier: GPL-2.0
/*
 * A bio's stamp says when its disk accepted it, unless the bio was split: the
 * kernel then stamps both parts anew. And a multipath head's bio gets a new stamp
 * on each path. So a split leaves notes, and a head keeps its bios in the table.
 */

#include "block/bio_table.h"
#include "block/events.h"
#include "block/latency.h"
#include "block/lookup.h"
#include "compat/block.h"
#include "compat/probe.h"
#include "compat/stamp.h"

static bio_end_io_t *chain_end_io __ro_after_init;

/*
 * When io.max last let the bio go. Where the kernel does not stamp it again, that
 * is known only for the first hold, and @latest is the best bound for the others.
 */
static u64 release_time(const struct iotally_note *note, struct bio *bio, u64 latest, u64 now)
{
	return IOTALLY_KERNEL_STAMPS || !note->accepted ? iotally_bio_stamp(bio, now) : latest;
}

/* The front part gets an entry of its own, so that the head knows every bio of a request. */
static void split_entry(struct bio *front, struct bio *rest)
{
	struct iotally_bio_entry entry, part;
	u64 now;

	if (!iotally_bio_take(rest, &now, &entry) || entry.disk->type != IOTALLY_DISK_HEAD)
		return;
	part = entry;
	part.bytes = front->bi_iter.bi_size;
	entry.bytes = rest->bi_iter.bi_size;
	entry.sector = rest->bi_iter.bi_sector;
	iotally_bio_put(rest, &entry);
	iotally_bio_put(front, &part);
}

/* The time under io.max stays with the rest, so that it counts once for the whole bio. */
static void split_note(struct iotally_disk *disk, struct bio *front, struct bio *rest)
{
	u64 now = iotally_clock();
	struct iotally_note note;

	if (!iotally_note_take(disk, rest, bio_end_sector(rest), &note)) {
		if (disk->type == IOTALLY_DISK_HEAD)
			return;
		note = (struct iotally_note){ .disk = disk, .end = bio_end_sector(rest) };
		if (iotally_note_may_be_lost(iotally_bio_stamp(rest, now)))
			return;
	}
	iotally_note_release(&note, release_time(&note, rest, now, now));
	iotally_note_put(rest, &note);
	note.end = bio_end_sector(front);
	note.limited = false;
	iotally_note_put(front, &note);
}

/* A chained bio points to its parent. The function that marks it is private, so look at one. */
void __init iotally_latency_init(void)
{
	struct bio child = { }, parent = { };

	bio_chain(&child, &parent);
	chain_end_io = child.bi_end_io;
}

/* The probe of block_split. A bio-based disk times the whole bio, and needs nothing here. */
void iotally_bio_was_split(void *unused, struct bio *front, unsigned int sector)
{
	struct iotally_disk *disk;

	iotally_probe_enter();
	disk = iotally_disk_lookup(front->bi_bdev->bd_disk->queue);
	if (disk && disk->type != IOTALLY_DISK_BIO && front->bi_end_io == chain_end_io) {
		struct bio *rest = front->bi_private;

		if (disk->head || disk->type == IOTALLY_DISK_HEAD)
			split_entry(front, rest);
		split_note(disk, front, rest);
	}
	iotally_probe_exit();
}

/**
 * iotally_close_note() - take a bio's note as the bio ends, and count its time under io.max
 * @disk: where it ends
 * @bio: the bio
 * @end: the sector after it, as it was submitted
 * @entered: when it entered the table of bios, or 0
 * @released: the latest time at which io.max can have let it go, or 0 if there is no good bound
 * @io: has its cgroup, and gets its submitter
 *
 * Return: when @disk accepted the bio, or 0 if no note says so.
 */
u64 iotally_close_note(struct iotally_disk *disk, struct bio *bio, sector_t end, u64 entered,
		       u64 released, struct iotally_io *io)
{
	struct iotally_note note;

	if (!iotally_note_take(disk, bio, end, &note))
		return 0;
	/* A driver that parks a bio submits it again, which renews the stamp and not the entry. */
	if (!note.accepted && entered && note.disk->type != IOTALLY_DISK_MQ)
		iotally_note_release(&note, entered);
	else
		iotally_note_release(&note, release_time(&note, bio, released, iotally_clock()));
	if (!io->submitter.pid)
		io->submitter = note.submitter;
	if (note.limited && iotally_disk_counts(note.disk))
		iotally_count_throttled(note.disk, io->cgroup, op_is_write(bio_op(bio)),
					note.throttled);
	return note.disk == disk ? note.accepted : 0;
}

/* As iotally_close_note(), but the bio goes on, and keeps its note. */
static u64 read_note(struct iotally_disk *disk, struct bio *bio, struct iotally_io *io)
{
	struct iotally_note note;

	if (!iotally_note_take(disk, bio, bio_end_sector(bio), &note))
		return 0;
	iotally_note_put(bio, &note);
	io->submitter = note.submitter;
	return note.disk == disk ? note.accepted : 0;
}

static u64 accepted_by_disk(struct iotally_disk *disk, struct request *rq, struct bio *bio,
			    bool last_look, bool noted, u64 by_head, u64 now, struct iotally_io *io)
{
	u64 created = iotally_rq_created(rq), stamp = iotally_bio_stamp(bio, now), accepted = 0;
	bool split = iotally_may_be_split(bio);

	noted |= split || iotally_was_held(bio);
	if (noted && last_look)
		accepted = iotally_close_note(disk, bio, bio_end_sector(bio), by_head, created, io);
	else if (noted)
		accepted = read_note(disk, bio, io);
	if (accepted)
		return accepted;
	/* Request-based dm gives its paths whole requests, which they accept as they are made. */
	if (!stamp && rq->end_io && !(rq->rq_flags & RQF_FLUSH_SEQ))
		return created;
	return split && iotally_note_may_be_lost(stamp) ? 0 : stamp;
}

static u64 accepted_by_head(struct iotally_disk *head, struct bio *bio, bool last_look,
			    struct iotally_origins *origins)
{
	struct iotally_bio_entry entry;
	u64 now;

	if (!iotally_bio_take(bio, &now, &entry) || entry.disk != head)
		return 0;
	if (!last_look)
		iotally_bio_put(bio, &entry);
	origins->head_partno = entry.partno;
	return entry.submitted;
}

/**
 * iotally_find_origins() - look at the bios that a completion ends
 * @disk: the request's disk
 * @rq: the request, before the block layer advances it
 * @last_look: the bios end now. In a flush sequence, they end only later.
 * @now: the time
 * @io: has the bytes of this completion, and gets whose they are
 * @origins: filled in
 */
void iotally_find_origins(struct iotally_disk *disk, struct request *rq, bool last_look, u64 now,
			  struct iotally_io *io, struct iotally_origins *origins)
{
	struct iotally_disk *head = disk->head && iotally_disk_counts(disk->head) ? disk->head : NULL;
	struct iotally_accepted *accepted = &origins->accepted;
	unsigned int left = io->bytes;
	struct bio *bio = rq->bio;
	bool noted;

	/* A request never merges two cgroups. A flush is shared by all, and counts on the root. */
	*origins = (struct iotally_origins){ .accepted = IOTALLY_NO_BIO_YET };
	io->cgroup = bio ? iotally_bio_cgroup(bio) : NULL;
	origins->pair = iotally_pair_of(disk, io->cgroup);
	origins->head_pair = head ? iotally_pair_of(head, io->cgroup) : NULL;
	if (!bio) {
		accepted->disk = iotally_rq_created(rq);
		accepted->head = accepted->disk;
		return;
	}
	io->partno = iotally_partno(bio->bi_bdev);
	noted = iotally_is_limited(origins->pair) || iotally_is_limited(origins->head_pair) ||
		trace_iotally_complete_enabled();
	for (; bio && bio->bi_iter.bi_size <= left; bio = bio->bi_next) {
		u64 by_head = head ? accepted_by_head(head, bio, last_look, origins) : 0;
		u64 by_disk = accepted_by_disk(disk, rq, bio, last_look, noted, by_head, now, io);

		left -= bio->bi_iter.bi_size;
		accepted->disk = min(accepted->disk, by_disk);
		if (head)
			accepted->head = min(accepted->head, by_head);
		/* Each merge adds one bio, and not every merge has a tracepoint. */
		io->merges += bio->bi_next && !rq->end_io;
	}
}
