// SPDX-License-Identifier: GPL-2.0
/*
 * The probes for blk-mq disks.
 *
 * Issue and completion each have a general path, and a usual one that handles
 * an ordinary read or write and declines everything else. The usual paths call
 * no function, and leave by tail calls, so they need no stack frame.
 */

#include "block/account.h"
#include "block/capture.h"
#include "block/events.h"
#include "block/latency.h"
#include "block/lookup.h"
#include "block/partial.h"
#include "block/partition.h"
#include "block/request.h"
#include "block/slots.h"
#include "block/slow.h"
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

static __always_inline bool is_read_or_write(struct request *rq)
{
	BUILD_BUG_ON((__force int)REQ_OP_READ != IOTALLY_READ);
	BUILD_BUG_ON((__force int)REQ_OP_WRITE != IOTALLY_WRITE);
	return !(rq->cmd_flags & REQ_OP_MASK & ~REQ_OP_WRITE);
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
	iotally_hwq_enter(disk, hwq, now);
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
	if (unlikely(!is_read_or_write(rq) || queue >= disk->nr_hwqs || disk->head))
		return false;
	hwq = disk->hwqs + queue;
	if (unlikely(!iotally_has_slot(hwq, tag)))
		return false;
	slot = hwq->slots + tag;
	if (unlikely(READ_ONCE(slot->rq)))
		return false;
	if (atomic_inc_return(&hwq->in_flight) == 1)
		iotally_busy_enter(&disk->busy, now);
	occupy(slot, hwq, rq, now);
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

static void on_issue(void *unused, struct request *rq)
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
	iotally_hwq_leave(disk, hwq, now);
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

	/* Request-based dm ends a request again after all its bytes. */
	if (!rq->bio && rq->biotail)
		return;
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

static noinline void complete_any(u64 now, struct request *rq, blk_status_t status,
				  unsigned int bytes)
{
	struct iotally_disk *disk = disk_of(rq);

	if (disk)
		complete_on(disk, rq, status, bytes, now);
}

/* What the usual path counts on a partition or a cgroup. */
#define CHILD_PARTS (IOTALLY_END | IOTALLY_BYTES | IOTALLY_SERVICE | IOTALLY_LATENCY)

/* The usual path's last step. Both times are known, which the masks tell the compiler. */
static noinline void count_children(struct iotally_disk *disk, struct bio *bio, u64 service,
				    u64 latency)
{
	struct iotally_child *partition = iotally_partition(disk, iotally_partno(bio->bi_bdev));
	struct kernfs_node *cgroup = iotally_counts_cgroups() ? iotally_bio_cgroup(bio) : NULL;
	struct iotally_pair *pair = iotally_pair_of(disk, cgroup);
	const struct iotally_io io = {
		.op = op_is_write(bio->bi_opf),
		.bytes = bio->bi_iter.bi_size,
		.service = service & S64_MAX,
		.latency = latency & S64_MAX,
	};

	if (partition)
		iotally_count_child(&disk->stats, partition, false, &io, CHILD_PARTS);
	if (pair)
		iotally_count_child(&disk->stats, &pair->keyed.child, true, &io, CHILD_PARTS);
	if (unlikely(iotally_is_limited(pair)))
		iotally_close_held(disk, bio, cgroup);
}

/* Each part is read from @rq just before it is counted, so that few values need a register. */
static __always_inline void count_usual(struct iotally_batch *batch, struct iotally_disk *disk,
					struct request *rq, u64 issued, u64 now, s64 age,
					bool capture)
{
	struct iotally_io io = { .op = (__force u32)(rq->cmd_flags & REQ_OP_WRITE) };
	struct block_stats *stats = &disk->stats;

	io.wait = wait_of(rq, issued);
	iotally_count(batch, stats, &io, IOTALLY_WAIT);
	io.service = iotally_interval(issued, now);
	iotally_count(batch, stats, &io, IOTALLY_SERVICE);
	io.latency = max(age, io.service);
	iotally_count(batch, stats, &io, IOTALLY_LATENCY);
	io.bytes = blk_rq_bytes(rq);
	iotally_count(batch, stats, &io, IOTALLY_SIZE | IOTALLY_BYTES | IOTALLY_END);
	set_outcome(&io, rq);
	iotally_count(batch, stats, &io, IOTALLY_OUTCOME);
	if (iotally_counts_cgroups() || bdev_is_partition(rq->bio->bi_bdev))
		count_children(disk, rq->bio, io.service, io.latency);
	if (capture) {
		io.queue = rq->mq_hctx->queue_num;
		io.sector = blk_rq_pos(rq);
		io.cgroup = iotally_bio_cgroup(rq->bio);
		iotally_capture(disk->dev, &io);
	}
}

/* A request of one bio, whose stamp says when it was accepted. */
static __always_inline bool is_plain(struct request *rq)
{
	struct bio *bio = rq->bio;

	return bio == rq->biotail && !iotally_may_be_split(bio) && iotally_raw_stamp(bio);
}

/* For the whole, successful, timed and quick transfer of a plain request. */
static __always_inline bool complete_usual(u64 now, struct request *rq, blk_status_t status,
					   unsigned int bytes, bool capture)
{
	struct iotally_disk *disk = iotally_disk_lookup(rq->q);
	struct iotally_batch batch;
	struct iotally_slot *slot;
	struct iotally_hwq *hwq;
	unsigned int queue, tag;
	s64 age;

	if (unlikely(!disk))
		return true;
	if (unlikely(status || !bytes || bytes != blk_rq_bytes(rq) || !is_read_or_write(rq) ||
		     rq->rq_flags & RQF_FLUSH_SEQ || atomic_read(&disk->slow_path_refs) ||
		     !is_plain(rq) || trace_iotally_complete_enabled()))
		return false;
	age = iotally_bio_age(rq->bio, now);
	if (unlikely(iotally_is_slow(age)))
		return false;
	/* The queues that count are those in hwqs, so this also checks the index. */
	queue = rq->mq_hctx->queue_num;
	if (unlikely(!__iotally_has_queue(&disk->stats.handle, queue) ||
		     !iotally_batch_begin(&batch, &disk->stats, queue)))
		return false;
	hwq = disk->hwqs + queue;
	tag = rq->tag;
	if (unlikely(!iotally_has_slot(hwq, tag)))
		return false;
	slot = hwq->slots + tag;
	if (unlikely(!iotally_slot_is_held(slot, hwq, rq)))
		return false;

	WRITE_ONCE(slot->rq, NULL);
	if (atomic_dec_and_test(&hwq->in_flight))
		iotally_busy_leave(&disk->busy, now);
	count_usual(&batch, disk, rq, slot->issued, now, age, capture);
	return true;
}

/* A second copy of the usual path, so that the first needs no stack frame for the call. */
static noinline void complete_and_capture(u64 now, struct request *rq, blk_status_t status,
					  unsigned int bytes)
{
	if (unlikely(!complete_usual(now, rq, status, bytes, true)))
		complete_any(now, rq, status, bytes);
}

static __always_inline void completion(u64 now, struct request *rq, blk_status_t status,
				       unsigned int bytes)
{
	if (iotally_is_capturing())
		complete_and_capture(now, rq, status, bytes);
	else if (unlikely(!complete_usual(now, rq, status, bytes, false)))
		complete_any(now, rq, status, bytes);
}

static noinline void anchor_and_complete(struct request *rq, blk_status_t status,
					 unsigned int bytes)
{
	completion(iotally_clock_anchor(), rq, status, bytes);
}

static void on_complete(void *unused, struct request *rq, blk_status_t status, unsigned int bytes)
{
	u64 now;

	iotally_probe_enter();
	if (likely(iotally_clock_try(&now)))
		completion(now, rq, status, bytes);
	else
		anchor_and_complete(rq, status, bytes);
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
