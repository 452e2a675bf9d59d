// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the I/O of bio-based disks, and what ends on a multipath head without
 * reaching a path. Fragments of a split bio complete without an entry in the
 * table, and are ignored.
 *
 * As in request.c, submission and completion each have a general path, and a
 * usual one that handles an ordinary read or write and declines everything else.
 */

#include "block/absent.h"
#include "block/bio.h"
#include "block/bio_table.h"
#include "block/capture.h"
#include "block/events.h"
#include "block/latency.h"
#include "block/lookup.h"
#include "block/usual.h"
#include "compat/block.h"
#include "compat/stamp.h"

#include <trace/events/block.h>

static __always_inline struct iotally_io io_of(const struct iotally_bio_entry *entry,
					       struct bio *bio)
{
	return (struct iotally_io){
		.parts = IOTALLY_TRANSFER | IOTALLY_END | IOTALLY_LATENCY,
		.op = entry->op,
		.queue = IOTALLY_NO_QUEUE,
		.bytes = entry->bytes,
		.sector = entry->op == IOTALLY_FLUSH ? 0 : entry->sector,
		.wait = IOTALLY_UNTIMED,
		.service = IOTALLY_UNTIMED,
		.latency = IOTALLY_UNTIMED,
		.partno = entry->partno,
		.cgroup = iotally_bio_cgroup(bio),
	};
}

/* Returns when the disk accepted the bio, apart from any time under io.max since then. */
static u64 close_note(const struct iotally_bio_entry *entry, struct bio *bio,
		      struct iotally_pair *pair, struct iotally_io *io)
{
	sector_t end = entry->sector + (entry->bytes >> SECTOR_SHIFT);

	if (likely(!iotally_is_limited(pair) && !iotally_was_held(bio) &&
		   !trace_iotally_complete_enabled()))
		return entry->submitted;
	return max(entry->submitted,
		   iotally_close_note(entry->disk, bio, end, entry->submitted, 0, io));
}

/* An empty write that asks for a flush counts as both, as it does on a blk-mq disk. */
static void account(struct iotally_disk *disk, struct iotally_pair *pair, struct iotally_io *io)
{
	iotally_account(disk, pair, io);
	if (io->op != IOTALLY_FLUSH || !(io->parts & IOTALLY_END))
		return;
	io->parts ^= IOTALLY_TRANSFER | IOTALLY_LATENCY | IOTALLY_EMPTY;
	io->op = IOTALLY_WRITE;
	io->service = IOTALLY_UNTIMED;
	iotally_account(disk, pair, io);
}

/* Count a bio whose own end we will not see. */
static void account_unseen(const struct iotally_bio_entry *entry, struct bio *bio)
{
	struct iotally_io io = io_of(entry, bio);
	struct iotally_pair *pair = iotally_pair_of(entry->disk, io.cgroup);

	close_note(entry, bio, pair, &io);
	account(entry->disk, pair, &io);
}

/* If @bio has an entry, its disk let it go without a completion, and will do so again. */
static void drop_abandoned(struct bio *bio)
{
	struct iotally_bio_entry entry;
	u64 now;

	if (likely(!iotally_bio_take(bio, &now, &entry)) || entry.disk->type == IOTALLY_DISK_HEAD)
		return;
	iotally_disk_hide_completions(entry.disk);
	account_unseen(&entry, bio);
}

static __always_inline struct iotally_bio_entry entry_of(struct iotally_disk *disk, struct bio *bio,
							 enum iotally_op op, u64 now)
{
	return (struct iotally_bio_entry){
		.disk = disk,
		.submitted = now,
		.sector = bio->bi_iter.bi_sector,
		.bytes = bio->bi_iter.bi_size,
		.cpu = smp_processor_id(),
		.op = op,
		.partno = iotally_partno(bio->bi_bdev),
	};
}

/*
 * A bio that others are chained to ends only after them, and with their status.
 * If a stacking driver has @handed_down such a bio, the others are on other disks.
 */
static void submit(struct iotally_disk *disk, struct bio *bio, bool handed_down)
{
	struct iotally_bio_entry entry = entry_of(disk, bio, iotally_bio_op(bio), iotally_clock());

	if (entry.op == IOTALLY_NOT_IO)
		return;
	/* Its path counts it on the head. Without an entry, it is untimed there. */
	if (disk->type == IOTALLY_DISK_HEAD) {
		iotally_bio_put(bio, &entry);
		return;
	}
	if (unlikely(handed_down && bio_flagged(bio, BIO_CHAIN)))
		iotally_inc(&disk->stats, bios_chained);
	else if (likely(!READ_ONCE(disk->no_completions) && iotally_bio_put(bio, &entry)))
		return;
	else if (!READ_ONCE(disk->no_completions))
		iotally_inc(&disk->stats, bios_untracked);
	account_unseen(&entry, bio);
}

/*
 * A chained clone reaches a dm device in two ways. A driver above may hand it down,
 * and announces that with block_bio_remap, where we count it. Or it is the rest of
 * a clone that dm-raid has split, and is part of a bio that we have counted already.
 */
static bool counts_only_at_remap(const struct iotally_disk *disk, struct bio *bio)
{
	return bio_flagged(bio, BIO_CHAIN) && bio_flagged(bio, BIO_CLONED) &&
	       disk->layer == IOTALLY_LAYER_DM;
}

/* Of a bio that io.max has held, the note names the submitter already. */
static noinline void note_submitter(struct iotally_disk *disk, struct bio *bio)
{
	struct iotally_note note;

	if (!iotally_note_take(disk, bio, bio_end_sector(bio), &note) || !note.held_since)
		iotally_note_begin(disk, bio, &note);
	iotally_note_put(bio, &note);
}

static noinline void queue_any(struct iotally_disk *disk, struct bio *bio)
{
	if (IOTALLY_PROBES_STAMP)
		iotally_bio_set_stamp(bio, iotally_clock());
	if (trace_iotally_complete_enabled())
		note_submitter(disk, bio);
	if (disk->type == IOTALLY_DISK_MQ || counts_only_at_remap(disk, bio))
		return;
	drop_abandoned(bio);
	submit(disk, bio, bio_flagged(bio, BIO_CLONED));
}

static __always_inline void queue_usual(struct iotally_disk *disk, struct bio *bio, u64 now)
{
	size_t home = iotally_keyset_home(&iotally_bio_table.bios, bio);
	struct iotally_bio_entry entry;

	/* The flag is tested once, and READ_ONCE() would cost an instruction. */
	if (unlikely(data_race(disk->no_completions) || !iotally_is_read_or_write(bio->bi_opf) ||
		     !bio->bi_iter.bi_size || bio_flagged(bio, BIO_CHAIN) ||
		     !iotally_keyset_add_at_home(&iotally_bio_table.bios, home, bio)))
		return queue_any(disk, bio);
	iotally_bio_set_stamp(bio, now);
	entry = entry_of(disk, bio, op_is_write(bio->bi_opf), now);
	iotally_bio_fill(home, &entry);
}

static noinline void anchor_and_queue(struct iotally_disk *disk, struct bio *bio)
{
	queue_usual(disk, bio, iotally_clock_anchor());
}

static __always_inline void queue(struct iotally_disk *disk, struct bio *bio)
{
	u64 now;

	if (trace_iotally_complete_enabled())
		queue_any(disk, bio);
	else if (disk->type == IOTALLY_DISK_MQ && IOTALLY_PROBES_STAMP)
		iotally_bio_set_stamp(bio, iotally_clock());
	else if (disk->type != IOTALLY_DISK_MQ && likely(iotally_clock_try(&now)))
		queue_usual(disk, bio, now);
	else if (disk->type != IOTALLY_DISK_MQ)
		anchor_and_queue(disk, bio);
}

static notrace void on_queue(void *unused, struct bio *bio)
{
	struct iotally_disk *disk;

	iotally_probe_enter();
	disk = iotally_disk_lookup(bio->bi_bdev->bd_disk->queue);
	if (likely(disk))
		queue(disk, bio);
	iotally_probe_exit();
}

static noinline void remap(struct bio *bio, bool redirected)
{
	struct iotally_disk *to = iotally_disk_lookup(bio->bi_bdev->bd_disk->queue);

	if (to && IOTALLY_PROBES_STAMP)
		iotally_bio_set_stamp(bio, iotally_clock());
	/* A head's bios are all redirected to its paths, whose completions take their entries. */
	if (redirected && (!to || !to->head))
		drop_abandoned(bio);
	if (to && to->type != IOTALLY_DISK_MQ && (redirected || counts_only_at_remap(to, bio)))
		submit(to, bio, true);
}

/* A bio that is passed on itself is neither completed here nor announced there. */
static notrace void on_remap(void *unused, struct bio *bio, dev_t from, sector_t sector)
{
	bool redirected = iotally_bio_is_redirected(bio, from);

	if (likely(!redirected && !bio_flagged(bio, BIO_CHAIN)) || bio->bi_bdev->bd_dev == from)
		return;
	iotally_probe_enter();
	remap(bio, redirected);
	iotally_probe_exit();
}

/* dm and md turn readahead away with a plain error. A real failure shows when it is read again. */
static bool is_refusal(struct bio *bio)
{
	return iotally_is_refusal(bio->bi_opf, bio->bi_status) ||
	       (bio->bi_status == BLK_STS_IOERR && bio->bi_opf & REQ_RAHEAD);
}

static void finish(const struct iotally_bio_entry *entry, struct bio *bio, u64 now)
{
	struct iotally_io io = io_of(entry, bio);
	struct iotally_pair *pair = iotally_pair_of(entry->disk, io.cgroup);

	io.latency = iotally_interval(close_note(entry, bio, pair, &io), now);
	if (entry->disk->type == IOTALLY_DISK_BIO)
		io.service = io.latency;
	io.status = bio->bi_status;
	io.polled = bio->bi_opf & REQ_POLLED;
	io.remote = entry->cpu != smp_processor_id();
	io.parts = unlikely(is_refusal(bio)) ? IOTALLY_REFUSED : io.parts | IOTALLY_OUTCOME;
	account(entry->disk, pair, &io);
}

/* A bio of a blk-mq disk gets here only if it never had a request. */
static noinline void end_without_entry(struct request_queue *q, struct bio *bio)
{
	struct iotally_disk *disk = iotally_disk_lookup(q);
	struct iotally_note note;

	if (!disk || disk->type != IOTALLY_DISK_MQ)
		return;
	iotally_note_take(disk, bio, bio_end_sector(bio), &note);
	if (iotally_is_refusal(bio->bi_opf, bio->bi_status))
		iotally_inc(&disk->stats, refused);
}

/* NVMe announces a request's first bio on the head, just before the request completes. */
static noinline void announced_by_nvme(struct bio *bio)
{
	struct iotally_disk *path = iotally_disk_lookup(bio->bi_bdev->bd_disk->queue);
	struct iotally_bio_entry entry;
	u64 now;

	if (path && path->head && iotally_disk_counts(path->head))
		return;
	/* That path does not count on this head, so nothing else will take the entries. */
	for (; bio; bio = bio->bi_next)
		iotally_bio_take(bio, &now, &entry);
}

static noinline void complete_any(struct request_queue *q, struct bio *bio)
{
	struct iotally_bio_entry entry;
	u64 now;

	/* The entry knows its disk. A driver may have pointed the bio at another. */
	if (iotally_bio_take(bio, &now, &entry))
		finish(&entry, bio, now);
	else
		end_without_entry(q, bio);
}

static __always_inline void count_usual(struct iotally_places *places, struct iotally_disk *disk,
					const struct iotally_bio_entry *entry, struct bio *bio,
					size_t op, s64 latency)
{
	struct iotally_io io = {
		.op = op,
		.queue = IOTALLY_NO_QUEUE,
		.service = latency,
		.latency = latency,
		.bytes = entry->bytes,
	};

	iotally_count_usual(places, disk, true, &io, IOTALLY_WHOLE & ~IOTALLY_OUTCOME);
	io.polled = bio->bi_opf & REQ_POLLED;
	io.remote = entry->cpu != smp_processor_id();
	iotally_count_usual(places, disk, true, &io, IOTALLY_OUTCOME);
}

static noinline bool complete_for_quiet(struct iotally_disk *disk, struct bio *bio,
					struct iotally_bio_entry *entry, size_t home, u64 now)
{
	struct iotally_io io = io_of(entry, bio);
	struct iotally_pair *pair = iotally_pair_of(disk, io.cgroup);
	struct iotally_places places = { };

	io.latency = now - entry->submitted;
	io.service = io.latency;
	if (io.op > IOTALLY_WRITE || !iotally_is_quick(io.latency) || iotally_is_limited(pair) ||
	    iotally_was_held(bio) || !iotally_batch_begin(&places.disk, &disk->stats, IOTALLY_NO_QUEUE))
		return false;
	count_usual(&places, disk, entry, bio, io.op, io.latency);
	iotally_account_children(disk, pair, &io);
	iotally_bio_drop(disk, false, entry, home, now);
	return true;
}

static __always_inline bool complete_usual(struct request_queue *q, struct bio *bio)
{
	struct kernfs_node *cgroup = iotally_counts_cgroups() ? iotally_bio_cgroup(bio) : NULL;
	u64 now = iotally_clock();
	struct iotally_disk *disk = iotally_disk_lookup(q);
	struct iotally_bio_entry *entry;
	struct iotally_places places;
	s64 latency;
	size_t home;

	if (unlikely(!disk || disk->type != IOTALLY_DISK_BIO || bio->bi_status ||
		     trace_iotally_complete_enabled() || iotally_is_capturing()))
		return false;
	entry = iotally_bio_peek(disk, bio, &home);
	if (unlikely(!entry))
		return false;
	if (unlikely(!iotally_place_children(&places, disk, cgroup, entry->partno)))
		return complete_for_quiet(disk, bio, entry, home, now);
	if (unlikely(!iotally_batch_begin(&places.disk, &disk->stats, IOTALLY_NO_QUEUE)))
		return false;
	latency = now - entry->submitted;
	if (!iotally_is_quick(latency))
		return false;
	if (entry->op == IOTALLY_READ)
		count_usual(&places, disk, entry, bio, IOTALLY_READ, latency);
	else if (entry->op == IOTALLY_WRITE)
		count_usual(&places, disk, entry, bio, IOTALLY_WRITE, latency);
	else
		return false;
	iotally_bio_drop(disk, false, entry, home, now);
	return true;
}

static notrace void on_complete(void *unused, struct request_queue *q, struct bio *bio)
{
	iotally_probe_enter();
	if (unlikely(q != bdev_get_queue(bio->bi_bdev)))
		announced_by_nvme(bio);
	else if (unlikely(!complete_usual(q, bio)))
		complete_any(q, bio);
	iotally_probe_exit();
}

struct iotally_probes iotally_bio_end_probes = {
	.probe = { IOTALLY_PROBE(block_bio_complete, on_complete) },
};

struct iotally_probes iotally_bio_probes = {
	.probe = {
		IOTALLY_PROBE(block_bio_remap, on_remap),
		IOTALLY_PROBE(block_bio_queue, on_queue),
	},
};
