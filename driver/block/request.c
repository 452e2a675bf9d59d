// SPDX-License-Identifier: GPL-2.0
/*
 * The probes for blk-mq disks.
 *
 * Issue and completion each have a general path, and a usual one that handles
 * an ordinary read or write and declines everything else. The usual paths leave
 * by tail calls where they can, so that they save few registers.
 */

#include "block/account.h"
#include "block/bio_table.h"
#include "block/capture.h"
#include "block/events.h"
#include "block/latency.h"
#include "block/lookup.h"
#include "block/partial.h"
#include "block/request.h"
#include "block/slots.h"
#include "block/usual.h"
#include "compat/block.h"
#include "compat/stamp.h"
#include "core/storage.h"
#include "lib/clock.h"

#include <trace/events/block.h>

/* The disk that @rq counts on, if any. */
static __always_inline struct iotally_disk *disk_of(struct request *rq)
{
	return iotally_op_of(rq->cmd_flags) == IOTALLY_NOT_IO ? NULL : iotally_disk_lookup(rq->q);
}

static __always_inline struct iotally_hwq *hwq_of(struct iotally_disk *disk, unsigned int queue)
{
	return likely(queue < disk->nr_hwqs) ? &disk->hwqs[queue] : NULL;
}

static __always_inline bool is_remote(struct request *rq)
{
	return (void *)rq->mq_ctx != this_cpu_ptr((char __percpu *)rq->q->queue_ctx);
}

static __always_inline void occupy(struct iotally_slot *slot, struct iotally_hwq *hwq,
				   struct request *rq, u64 now)
{
	WRITE_ONCE(slot->issued, now);
	WRITE_ONCE(slot->hwq, hwq);
	/* Whoever sees the request must see whose it is, and since when. */
	smp_store_release(&slot->rq, rq);
}

static noinline void issue_any(u64 now, struct request *rq)
{
	struct iotally_disk *disk = disk_of(rq);
	struct iotally_hwq *hwq = disk ? hwq_of(disk, rq->mq_hctx->queue_num) : NULL;
	struct iotally_slot *slot;

	if (!hwq)
		return;
	slot = iotally_slot(hwq, rq->tag);
	if (!slot) {
		/* The number of queues has grown, which nothing announces. */
		if (!READ_ONCE(hwq->wanted)) {
			WRITE_ONCE(hwq->wanted, true);
			iotally_storage_ask(disk->dev);
		}
		return;
	}
	if (READ_ONCE(slot->rq))
		iotally_slot_evict(slot, now);
	iotally_hwq_enter(hwq, now);
	occupy(slot, hwq, rq, now);
}

static __always_inline bool issue_usual(u64 now, struct request *rq)
{
	struct iotally_disk *disk = iotally_disk_lookup(rq->q);
	unsigned int queue = rq->mq_hctx->queue_num, tag = rq->tag;
	struct iotally_slot *slot;
	struct iotally_hwq *hwq;

	if (unlikely(!disk))
		return true;
	if (unlikely(!iotally_is_read_or_write(rq->cmd_flags) || queue >= disk->nr_usual_hwqs))
		return false;
	hwq = disk->hwqs + queue;
	if (unlikely(!iotally_has_slot(hwq, tag)))
		return false;
	slot = hwq->slots + tag;
	/* Others can only clear it, and READ_ONCE() would cost an instruction. */
	if (unlikely(data_race(slot->rq)))
		return false;
	/* Only this request's own end takes it out of the count again. */
	occupy(slot, hwq, rq, now);
	if (atomic_inc_return(&hwq->in_flight) == 1)
		iotally_busy_enter(&disk->busy, hwq, now);
	return true;
}

static __always_inline void issue(u64 now, struct request *rq)
{
	if (unlikely(!issue_usual(now, rq)))
		issue_any(now, rq);
}

static noinline void anchor_and_issue(struct request *rq)
{
	issue(iotally_clock_anchor(), rq);
}

static notrace void on_issue(void *unused, struct request *rq)
{
	u64 now;

	iotally_probe_enter();
	if (likely(iotally_clock_try(&now)))
		issue(now, rq);
	else
		anchor_and_issue(rq);
	iotally_probe_exit();
}

static void requeue(struct iotally_disk *disk, struct request *rq, u64 now)
{
	struct iotally_hwq *hwq = hwq_of(disk, rq->mq_hctx->queue_num);
	struct iotally_disk *each;

	if (hwq && blk_mq_request_started(rq))
		iotally_slot_withdraw(hwq, rq, now);
	iotally_for_disk_and_head(each, disk)
		iotally_inc(&each->stats, requeues);
}

static void on_requeue(void *unused, struct request *rq)
{
	struct iotally_disk *disk;

	iotally_probe_enter();
	disk = disk_of(rq);
	if (disk)
		requeue(disk, rq, iotally_clock());
	iotally_probe_exit();
}

static __always_inline s64 wait_of(struct request *rq, u64 issued)
{
	u64 created = iotally_rq_created(rq);

	if (unlikely(!created))
		return IOTALLY_UNTIMED;
	return iotally_interval(created, issued);
}

static __always_inline void set_outcome(struct iotally_io *io, struct request *rq)
{
	io->polled = rq->cmd_flags & REQ_POLLED;
	io->remote = is_remote(rq);
}

static void finish_timing(struct iotally_disk *disk, struct request *rq, struct iotally_io *io,
			  u64 now)
{
	struct iotally_hwq *hwq = hwq_of(disk, io->queue);
	struct iotally_slot *slot = hwq ? iotally_slot(hwq, rq->tag) : NULL;

	if (!slot || !iotally_slot_is_held(slot, hwq, rq))
		return;
	io->service = iotally_interval(slot->issued, now);
	io->wait = wait_of(rq, slot->issued);
	WRITE_ONCE(slot->rq, NULL);
	iotally_hwq_leave(hwq, now);
}

/* Decide which parts of @io this completion brings, and fill in those of its transfer. */
static void classify(struct iotally_disk *disk, struct request *rq, struct iotally_io *io,
		     struct iotally_accepted *accepted, u64 now)
{
	if (io->bytes < blk_rq_bytes(rq)) {
		/* This is not the last part. Without room to keep it, count its bytes now. */
		io->parts = IOTALLY_MERGES;
		if (io->bytes && !iotally_partial_add(disk, rq, io, accepted))
			io->parts |= IOTALLY_BYTES;
	} else if (!io->bytes && (req_op(rq) == REQ_OP_WRITE || req_op(rq) == REQ_OP_ZONE_APPEND)) {
		/* This ends a flush sequence. If it had data, that was counted on the way. */
		io->parts &= ~IOTALLY_TRANSFER;
		if (!rq->nr_phys_segments)
			io->parts |= IOTALLY_EMPTY;
		else
			io->sector = blk_rq_pos(rq);
	} else {
		if (io->op != IOTALLY_FLUSH)
			io->sector = blk_rq_pos(rq);
		iotally_partial_take(disk, rq, io, accepted);
		finish_timing(disk, rq, io, now);
	}

	/* The writes that a sequence's flush serves end after it, and have the latency. */
	if (rq->rq_flags & RQF_FLUSH_SEQ)
		io->parts &= ~IOTALLY_LATENCY;
	if (rq->rq_flags & RQF_FLUSH_SEQ && io->op != IOTALLY_FLUSH)
		io->parts &= ~(IOTALLY_END | IOTALLY_OUTCOME);
	if (io->parts & IOTALLY_END && iotally_is_refusal(rq->cmd_flags, io->status))
		io->parts = IOTALLY_REFUSED;
}

static void complete_on(struct iotally_disk *disk, struct request *rq, blk_status_t status,
			unsigned int bytes, u64 now)
{
	struct iotally_io io = {
		.parts = IOTALLY_WHOLE,
		.op = iotally_op_of(rq->cmd_flags),
		.queue = rq->mq_hctx->queue_num,
		.bytes = min(bytes, blk_rq_bytes(rq)),
		.wait = IOTALLY_UNTIMED,
		.service = IOTALLY_UNTIMED,
		.status = status,
	};
	struct iotally_origins origins;

	/* Request-based dm ends a request again. Xen takes its bios away after a migration. */
	if (!rq->bio && rq->biotail) {
		if (rq->tag >= 0 && hwq_of(disk, io.queue))
			iotally_slot_withdraw(hwq_of(disk, io.queue), rq, now);
		return;
	}
	/* NVMe multipath took the bios away, to try another path. */
	if (!rq->bio && io.op != IOTALLY_FLUSH) {
		requeue(disk, rq, now);
		return;
	}

	set_outcome(&io, rq);
	iotally_find_origins(disk, rq, !(rq->rq_flags & RQF_FLUSH_SEQ), now, &io, &origins);
	classify(disk, rq, &io, &origins.accepted, now);
	io.latency = iotally_latency(origins.accepted.disk, now);
	iotally_account(disk, origins.pair, &io);
	if (disk->head && iotally_disk_counts(disk->head)) {
		io.latency = iotally_latency(origins.accepted.head, now);
		io.partno = origins.head_partno;
		iotally_account(disk->head, origins.head_pair, &io);
	}
}

/* With the arguments of the probe, which then has none to move. */
static noinline __noclone void complete_any(void *unused, struct request *rq, blk_status_t status,
					    unsigned int bytes)
{
	struct iotally_disk *disk = disk_of(rq);

	if (disk)
		complete_on(disk, rq, status, bytes, iotally_clock());
}

/* The whole transfer of a request of one bio, whose stamp says when it was accepted. */
static __always_inline bool is_usual(struct request *rq, unsigned int bytes)
{
	struct bio *bio = rq->bio;

	/* The request has the flags of its bio, so one test rules out the front of a split one too. */
	return bytes && bytes == blk_rq_bytes(rq) &&
	       !(rq->cmd_flags & (IOTALLY_OTHER_OPS | REQ_NOMERGE)) &&
	       !(rq->rq_flags & RQF_FLUSH_SEQ) && bio == rq->biotail &&
	       !bio_flagged(bio, BIO_CHAIN) && iotally_raw_stamp(bio) &&
	       !trace_iotally_complete_enabled();
}

/* Each part is read from @rq just before it is counted, so that few values need a register. */
static __always_inline void count_op(struct iotally_places *places, struct iotally_disk *disk,
				     struct request *rq, size_t op, struct iotally_io *io,
				     u64 issued)
{
	io->op = op;
	iotally_count_usual(places, disk, false, io, IOTALLY_LATENCY);
	iotally_count_usual(places, disk, false, io, IOTALLY_SERVICE);
	io->wait = wait_of(rq, issued);
	iotally_count_usual(places, disk, false, io, IOTALLY_WAIT);
	io->bytes = blk_rq_bytes(rq);
	iotally_assume(io->bytes);
	iotally_count_usual(places, disk, false, io, IOTALLY_SIZE | IOTALLY_BYTES | IOTALLY_END);
	set_outcome(io, rq);
	iotally_count_usual(places, disk, false, io, IOTALLY_OUTCOME);
}

/* With the operation a constant, every counter is at a constant offset. */
static __always_inline void count_usual(struct iotally_places *places, struct iotally_disk *disk,
					struct request *rq, struct iotally_io *io, u64 issued)
{
	if (op_is_write(rq->cmd_flags))
		count_op(places, disk, rq, IOTALLY_WRITE, io, issued);
	else
		count_op(places, disk, rq, IOTALLY_READ, io, issued);
}

/*
 * Free the slot of a usual request, and count it on @disk and the children in @places.
 * Returns false, with nothing changed, if it needs the general path after all.
 */
static __always_inline bool end_usual(struct iotally_places *places, struct iotally_disk *disk,
				      struct iotally_hwq *hwq, struct request *rq,
				      struct iotally_io *io, u64 now)
{
	unsigned int queue = rq->mq_hctx->queue_num, tag = rq->tag;
	struct iotally_slot *slot;
	u64 issued;

	io->latency = iotally_bio_age(rq->bio, now);
	if (!iotally_is_quick(io->latency))
		return false;
	/* The queues that count are those in hwqs, so this also checks @hwq. */
	if (unlikely(!__iotally_has_queue(&disk->stats.handle, queue) ||
		     !iotally_batch_begin(&places->disk, &disk->stats, queue) ||
		     !iotally_has_slot(hwq, tag)))
		return false;
	slot = hwq->slots + tag;
	if (unlikely(!iotally_slot_is_held(slot, hwq, rq)))
		return false;
	issued = slot->issued;
	io->service = now - issued;
	if (unlikely(io->service < 0))
		return false;
	WRITE_ONCE(slot->rq, NULL);
	count_usual(places, disk, rq, io, issued);
	return true;
}

/* For a request that looked usual, and is not. */
static noinline void complete_whole(struct request *rq)
{
	complete_any(NULL, rq, BLK_STS_OK, blk_rq_bytes(rq));
}

static __always_inline struct kernfs_node *cgroup_of(struct request *rq)
{
	return iotally_counts_cgroups() ? iotally_bio_cgroup(rq->bio) : NULL;
}

static __always_inline void complete_usual(struct iotally_places *places, struct iotally_disk *disk,
					   struct request *rq, u64 now, bool capture)
{
	struct iotally_hwq *hwq = disk->hwqs + rq->mq_hctx->queue_num;
	struct iotally_io io = { };

	if (unlikely(!end_usual(places, disk, hwq, rq, &io, now)))
		return complete_whole(rq);
	if (capture) {
		io.queue = rq->mq_hctx->queue_num;
		io.sector = blk_rq_pos(rq);
		io.cgroup = iotally_bio_cgroup(rq->bio);
		iotally_capture(disk->dev, &io);
	}
	if (atomic_dec_and_test(&hwq->in_flight))
		iotally_busy_leave(&hwq->disk->busy, hwq, now);
}

static noinline void complete_for_quiet(u64 now, struct request *rq, struct iotally_disk *disk)
{
	struct iotally_io io = { .parts = IOTALLY_WHOLE, .partno = iotally_partno(rq->bio->bi_bdev) };
	struct iotally_hwq *hwq = disk->hwqs + rq->mq_hctx->queue_num;
	struct iotally_pair *pair = iotally_pair_of(disk, cgroup_of(rq));
	struct iotally_places places = { };

	if (iotally_is_capturing() || iotally_is_limited(pair) || iotally_was_held(rq->bio) ||
	    !end_usual(&places, disk, hwq, rq, &io, now))
		return complete_whole(rq);
	iotally_account_children(disk, pair, &io);
	iotally_hwq_leave(hwq, now);
}

static __always_inline void complete_with_children(u64 now, struct request *rq,
						   struct iotally_disk *disk, bool capture)
{
	struct kernfs_node *cgroup = cgroup_of(rq);
	struct iotally_places places;

	if (likely(iotally_place_children(&places, disk, cgroup, iotally_partno(rq->bio->bi_bdev))))
		complete_usual(&places, disk, rq, now, capture);
	else
		complete_for_quiet(now, rq, disk);
}

static noinline notrace void complete_for_anyone(u64 now, struct request *rq,
						 struct iotally_disk *disk)
{
	complete_with_children(now, rq, disk, false);
}

static noinline notrace void complete_and_capture(u64 now, struct request *rq,
						  struct iotally_disk *disk)
{
	complete_with_children(now, rq, disk, true);
}

/* A multipath path counts the request on its head too, where the bio has an entry. */
static __always_inline bool end_on_path(u64 now, struct request *rq, struct iotally_disk *path)
{
	struct iotally_hwq *hwq = path->hwqs + rq->mq_hctx->queue_num;
	struct kernfs_node *cgroup = cgroup_of(rq);
	struct iotally_places places, on_head;
	struct iotally_disk *head = path->head;
	struct iotally_bio_entry *entry;
	struct iotally_io io = { };
	s64 latency;
	size_t home;

	if (!head || atomic_read(&path->slow_path_refs) != 1 || !iotally_disk_counts(head) ||
	    iotally_is_capturing())
		return false;
	entry = iotally_bio_peek(head, rq->bio, &home);
	if (!entry)
		return false;
	latency = now - entry->submitted;
	if (!iotally_is_quick(latency) ||
	    !iotally_place_children(&on_head, head, cgroup, entry->partno) ||
	    !iotally_batch_begin(&on_head.disk, &head->stats, IOTALLY_NO_QUEUE) ||
	    !iotally_place_children(&places, path, cgroup, 0) ||
	    !end_usual(&places, path, hwq, rq, &io, now))
		return false;
	io.latency = latency;
	count_usual(&on_head, head, rq, &io, now - io.service);
	iotally_bio_drop(head, true, entry, home, now);
	iotally_hwq_leave(hwq, now);
	return true;
}

static noinline void complete_on_path(u64 now, struct request *rq, struct iotally_disk *path)
{
	if (unlikely(!end_on_path(now, rq, path)))
		complete_whole(rq);
}

/* The root cgroup's I/O on a whole disk needs no search for its children. */
static __always_inline void completion(u64 now, struct request *rq)
{
	struct iotally_disk *disk = iotally_disk_lookup(rq->q);
	struct iotally_places places = { };

	if (unlikely(!disk))
		return;
	if (unlikely(atomic_read(&disk->slow_path_refs)))
		complete_on_path(now, rq, disk);
	else if (iotally_is_capturing())
		complete_and_capture(now, rq, disk);
	else if (likely(iotally_bio_is_roots(rq->bio, rq->q) && !bdev_is_partition(rq->bio->bi_bdev) &&
			iotally_place_pair(&places, READ_ONCE(disk->root_cgroup))))
		complete_usual(&places, disk, rq, now, false);
	else
		complete_for_anyone(now, rq, disk);
}

static noinline notrace void anchor_and_complete(struct request *rq)
{
	completion(iotally_clock_anchor(), rq);
}

static notrace void on_complete(void *unused, struct request *rq, blk_status_t status,
				unsigned int bytes)
{
	u64 now;

	iotally_probe_enter();
	if (unlikely(status || !is_usual(rq, bytes)))
		complete_any(unused, rq, status, bytes);
	else if (likely(iotally_clock_try(&now)))
		completion(now, rq);
	else
		anchor_and_complete(rq);
	iotally_probe_exit();
}

struct iotally_probes iotally_request_probes = {
	.probe = {
		IOTALLY_PROBE(block_rq_complete, on_complete),
		IOTALLY_PROBE(block_rq_requeue, on_requeue),
		IOTALLY_PROBE(block_split, iotally_bio_was_split),
		IOTALLY_PROBE(block_rq_issue, on_issue),
	},
};
