/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The block source.
 *
 * Every probe runs with preemption off, which is its RCU read-side section,
 * and can be interrupted by another probe.
 */
#ifndef IOTALLY_BLOCK_H
#define IOTALLY_BLOCK_H

#include <linux/blk-mq.h>
#include <linux/blkdev.h>

#include "core.h"
#include "block/busy.h"
#include "block/clock.h"
#include "block/probe.h"
#include "block/table.h"
#include "compat/compat.h"

enum iotally_disk_type {
	IOTALLY_DISK_MQ,
	IOTALLY_DISK_BIO,
	IOTALLY_DISK_HEAD,
};

enum iotally_layer {
	IOTALLY_LAYER_DISK,
	IOTALLY_LAYER_PATH,
	IOTALLY_LAYER_MULTIPATH,
	IOTALLY_LAYER_LOOP,
	IOTALLY_LAYER_DM,
	IOTALLY_LAYER_MD,
	IOTALLY_LAYER_VIRTUAL,
	IOTALLY_NR_LAYERS
};

enum iotally_disk_state {
	IOTALLY_IDLE,
	IOTALLY_COUNTING,	/* probes find it */
	IOTALLY_STOPPING,	/* they may still be using it, and it holds slots */
};

/**
 * struct iotally_slot - the request that was last issued with a driver tag
 * @rq: the request while it is in flight, then NULL
 * @hwq: whose in-flight count it is in, or NULL if it was swept
 * @issued: when it was issued
 */
struct iotally_slot {
	struct request *rq;
	struct iotally_hwq *hwq;
	u64 issued;
};

/**
 * struct iotally_hwq - a disk's share of a hardware queue. A bio-based disk has one.
 * @in_flight: I/Os in slots, or in the bio table
 * @depth: the number of @slots, which is 0 until they are there
 * @slots: by driver tag. They belong to the tag set.
 * @disk: its disk
 * @wanted: a request found no @slots
 * @since: since when its requests are entered in @slots
 * @orphans: requests from before that which were in flight at the last look.
 *	This and @since are under iotally_block_lock.
 */
struct iotally_hwq {
	atomic_t in_flight;
	unsigned int depth;
	struct iotally_slot *slots;
	struct iotally_disk *disk;
	bool wanted;
	u64 since;
	unsigned int orphans;
} ____cacheline_aligned_in_smp;

/* What a request has completed so far. That is rare, and over after one more issue. */
#define IOTALLY_NR_PARTIALS 16

struct iotally_partial {
	struct request *rq;
	unsigned int bytes;
	blk_status_t status;
};

/**
 * struct iotally_disk - what we know of a disk
 * @stats: its counters
 * @nr_hwqs: the most hardware queues that it can come to have
 * @detours: reasons why a completion needs the general path: @head and @partials
 * @head: of a multipath path, where its I/O counts too. Constant.
 * @type: how it is counted
 * @state: changed under iotally_block_lock
 * @blind: its bios' completions cannot be seen
 * @layer: its place in the stack
 * @removed: @gendisk is gone. Set under iotally_block_lock.
 * @has_orphans: its queues may have some. Changed under iotally_block_lock.
 * @gendisk: held by no reference, so that we never delay its end
 * @queue_id: its key in the look-up table
 * @devno: 0 if it is hidden
 * @dev: in the core
 * @ref: a head is also held by its paths, which can come first and go last
 * @tags: the slots of its tag set
 * @controller: what counts its interrupts, or NULL
 * @page_watch: see compat/rw_page.c
 * @multipath: ties paths to their head
 * @departure: its way out, after removal
 * @partials: see &struct iotally_partial
 * @busy: its busy time
 * @hwqs: its queues
 */
struct iotally_disk {
	struct block_stats stats;
	unsigned int nr_hwqs;
	atomic_t detours;
	struct iotally_disk *head;
	enum iotally_disk_type type;
	enum iotally_disk_state state;
	bool blind;

	enum iotally_layer layer;
	bool removed;
	bool has_orphans;
	struct gendisk *gendisk;
	unsigned int queue_id;
	dev_t devno;
	struct iotally_device *dev;
	struct kref ref;
	struct iotally_tags *tags;
	struct iotally_controller *controller;
	struct iotally_page_watch *page_watch;
	struct {
		struct list_head node;		/* in its head's paths, or among the heads */
		struct list_head paths;
		char name[DISK_NAME_LEN];	/* of a head */
	} multipath;
	struct {
		struct list_head node;
		unsigned long began;
		unsigned long quiet_since;
		u64 busy_word;
	} departure;
	struct iotally_partial partials[IOTALLY_NR_PARTIALS];

	struct iotally_busy busy;
	struct iotally_hwq hwqs[];
};

/* Guards the look-up table, disks' states, and what disks share. Nests in a device's lock. */
extern struct mutex iotally_block_lock;

/* lookup.c: the disks that are counting, by the id of their queue. */
struct iotally_lookup {
	unsigned int size;
	struct rcu_head rcu;
	struct iotally_disk __rcu *disks[];
};

extern struct iotally_lookup __rcu *iotally_lookup;

int iotally_lookup_reserve(unsigned int id);
void iotally_lookup_set(unsigned int id, struct iotally_disk *disk);
bool iotally_lookup_has(const struct iotally_disk *disk);
void iotally_lookup_exit(void);

/* A reused id cannot mislead: a disk does no I/O before its arrival has replaced the entry. */
static __always_inline struct iotally_disk *iotally_disk_lookup(const struct request_queue *q)
{
	struct iotally_lookup *lookup = rcu_dereference_sched(iotally_lookup);
	unsigned int id = q->id;

	return likely(id < lookup->size) ? rcu_dereference_sched(lookup->disks[id]) : NULL;
}

static inline bool iotally_disk_counts(const struct iotally_disk *disk)
{
	/* Pairs with the release as it starts. */
	return smp_load_acquire(&disk->state) == IOTALLY_COUNTING;
}

/* A disk is busy while any of its queues is, so only a queue's first and last I/O tell it. */
static __always_inline void iotally_hwq_enter(struct iotally_disk *disk, struct iotally_hwq *hwq,
					      u64 now)
{
	if (atomic_fetch_inc(&hwq->in_flight))
		return;
	iotally_busy_enter(&disk->busy, now);
	if (unlikely(disk->head))
		iotally_busy_enter(&disk->head->busy, now);
}

static __always_inline void iotally_hwq_leave(struct iotally_disk *disk, struct iotally_hwq *hwq,
					      u64 now)
{
	if (!atomic_dec_and_test(&hwq->in_flight))
		return;
	iotally_busy_leave(&disk->busy, now);
	if (unlikely(disk->head))
		iotally_busy_leave(&disk->head->busy, now);
}

/* account.c */
#define IOTALLY_UNTIMED		(-1LL)
#define IOTALLY_NO_QUEUE	(-1)

struct iotally_io {
	enum iotally_op op;
	int queue;
	unsigned int bytes;
	sector_t sector;
	s64 wait;
	s64 service;
	blk_status_t status;
	bool polled;
	bool remote;
};

extern const u8 iotally_ops[1 << REQ_OP_BITS];
extern const char iotally_op_names[IOTALLY_NR_OPS][8];

static __always_inline enum iotally_op iotally_op_of(blk_opf_t opf)
{
	return iotally_ops[(__force u32)(opf & REQ_OP_MASK)];
}

/* A flush reaches a disk as an empty write. */
static inline enum iotally_op iotally_bio_op(const struct bio *bio)
{
	if (bio->bi_opf & REQ_PREFLUSH && !bio->bi_iter.bi_size)
		return IOTALLY_FLUSH;
	return iotally_op_of(bio->bi_opf);
}

/* At block_bio_remap: was this very bio queued on one disk, and is it going to another? */
static inline bool iotally_bio_is_redirected(struct bio *bio, dev_t from)
{
	return bio_flagged(bio, BIO_TRACE_COMPLETION) && bio->bi_bdev->bd_dev != from;
}

static __always_inline enum iotally_context iotally_context(bool polled)
{
	if (polled)
		return IOTALLY_POLLED;
	if (in_hardirq())
		return IOTALLY_HARDIRQ;
	return in_serving_softirq() ? IOTALLY_SOFTIRQ : IOTALLY_TASK;
}

/* Where the two clocks' small errors would make it negative, an interval is 0. */
static __always_inline s64 iotally_interval(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

/* @disk, and then its head, if it has one that is counting. */
#define iotally_for_disk_and_head(each, disk)					\
	for (each = (disk); each;						\
	     each = each->head && iotally_disk_counts(each->head) ? each->head : NULL)

void iotally_account_transfer(struct iotally_disk *disk, const struct iotally_io *io);
void iotally_account_empty_write(struct iotally_disk *disk, const struct iotally_io *io);
void iotally_account_end(struct iotally_disk *disk, const struct iotally_io *io);

/* disk.c */
extern const struct iotally_device_ops iotally_disk_ops;
struct iotally_disk *iotally_disk_alloc(unsigned int nr_hwqs);
void iotally_disk_put(struct iotally_disk *disk);
void iotally_disk_stop(struct iotally_disk *disk);
void iotally_disk_settle(struct iotally_disk *disk);
void iotally_disk_hide_unsupported(struct iotally_disk *disk);
void iotally_disk_hide_completions(struct iotally_disk *disk);
void iotally_disk_hide_op(struct iotally_disk *disk, enum iotally_op op);

/* departure.c */
void iotally_disk_depart(struct iotally_disk *disk);
void iotally_departures_flush(void);

/* discover.c */
int iotally_block_init(void);
void iotally_block_exit(void);

/* gauges.c */
void iotally_gauges_start(struct iotally_hwq *hwq, u64 now);
void iotally_gauges_sample(struct iotally_disk *disk, unsigned int scope, u64 now, u64 *words);

/* request.c */
extern struct iotally_probes iotally_request_probes;

/* slots.c */
int iotally_slots_get(struct iotally_disk *disk);
bool iotally_slots_supply(struct iotally_disk *disk);
void iotally_slots_disown(struct iotally_disk *disk);
void iotally_slots_put(struct iotally_disk *disk);
void iotally_slot_evict(struct iotally_slot *slot, u64 now);
void iotally_slot_withdraw(struct iotally_hwq *hwq, struct request *rq, u64 now);
void iotally_slots_sweep(struct iotally_disk *disk);
u64 iotally_slots_oldest(struct iotally_hwq *hwq, u64 oldest);

static __always_inline bool iotally_has_slot(struct iotally_hwq *hwq, unsigned int tag)
{
	/* Pairs with the release that follows the setting of slots. A tag can be -1. */
	return tag < smp_load_acquire(&hwq->depth);
}

static inline struct iotally_slot *iotally_slot(struct iotally_hwq *hwq, unsigned int tag)
{
	return iotally_has_slot(hwq, tag) ? hwq->slots + tag : NULL;
}

/* Has @rq held @slot since its issue? Not if we missed that, or there was none. */
static __always_inline bool iotally_slot_is_held(struct iotally_slot *slot,
						 struct iotally_hwq *hwq, struct request *rq)
{
	return READ_ONCE(slot->rq) == rq && READ_ONCE(slot->hwq) == hwq;
}

/* partial.c */
bool iotally_partial_add(struct iotally_disk *disk, struct request *rq, unsigned int bytes,
			 blk_status_t status);
void iotally_partial_take(struct iotally_disk *disk, struct request *rq, struct iotally_io *io);
void iotally_partial_sweep(struct iotally_disk *disk);

/* bio.c */
extern struct iotally_probes iotally_bio_probes;
int iotally_bio_check_param(void);
int iotally_bio_prepare(void);
void iotally_bio_sweep(struct iotally_disk *disk);
u64 iotally_bio_oldest(struct iotally_disk *disk, u64 oldest);
void iotally_bio_exit(void);

/* irq.c */
extern struct iotally_probes iotally_irq_probes;
int iotally_controller_get(struct iotally_disk *disk);
struct iotally_controller *iotally_controller_put(struct iotally_disk *disk);
void iotally_controller_free(struct iotally_controller *controller);
void iotally_irq_exit(void);
u64 __percpu *iotally_controller_counter(struct iotally_controller *controller);

/* multipath.c */
bool iotally_is_path(const struct gendisk *gendisk);
bool iotally_is_head(const struct gendisk *gendisk);
struct iotally_disk *iotally_head_get(const char *name);
int iotally_path_join(struct iotally_disk *path);
void iotally_multipath_leave(struct iotally_disk *disk);

/* task_pmu.c */
int iotally_task_pmu_init(void);
void iotally_task_pmu_exit(void);

#endif /* IOTALLY_BLOCK_H */
