/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A disk of the block source.
 *
 * Every probe runs with preemption off, which is its RCU read-side section,
 * and can be interrupted by another probe.
 */
#ifndef IOTALLY_BLOCK_DISK_H
#define IOTALLY_BLOCK_DISK_H

#include <linux/blk-mq.h>
#include <linux/blkdev.h>

#include "block/busy.h"
#include "block/table.h"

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

/*
 * When the oldest of a request's bios was accepted, by its disk and by that one's
 * multipath head. Each is 0 if it is unknown, and U64_MAX before the first bio.
 */
struct iotally_accepted {
	u64 disk, head;
};

#define IOTALLY_NO_BIO_YET { U64_MAX, U64_MAX }

/* What a request has completed so far. Few are in that state, and only until their next issue. */
#define IOTALLY_NR_PARTIALS 16

struct iotally_partial {
	struct request *rq;
	unsigned int bytes;
	blk_status_t status;
	struct iotally_accepted accepted;
};

/**
 * struct iotally_disk - what we know of a disk
 * @busy: its busy time, in a cache line of its own
 * @stats: its counters
 * @nr_hwqs: the most hardware queues that it can come to have
 * @nr_usual_hwqs: the same, or 0 on a multipath path, whose issues take the general path
 * @slow_path_refs: if not 0, completions take the general path. @head and each
 *	of @partials in use add one.
 * @head: of a multipath path, where its I/O counts too. Constant.
 * @type: how it is counted
 * @state: changed under iotally_block_lock
 * @no_completions: its bios' completions cannot be seen
 * @root_cgroup: where the root cgroup's I/O counts, or NULL before the first
 * @partitions: by number, or NULL before the first
 * @other_cgroups: where a cgroup that found no room counts, or NULL before the first
 * @removed_cgroups: what cgroups that are gone had counted, or NULL
 * @layer: its place in the stack
 * @removed: @gendisk is gone. Set under iotally_block_lock.
 * @dismantled: it is removed, and no probe finds it any more
 * @has_orphans: its queues may have some. Changed under iotally_block_lock.
 * @gendisk: held by no reference, so that we never delay its end
 * @queue_id: its key in the look-up table
 * @devno: 0 if it is hidden
 * @dev: in the core
 * @ref: a head is also held by its paths, which can come first and go last
 * @tags: the slots of its tag set
 * @controller: what counts its interrupts, or NULL
 * @page_watch: see rw_page.c
 * @multipath: ties paths to their head
 * @departure: its way out, after removal
 * @census: its bios in the table, at the last scan. See bio_table.c.
 * @stall: see pending.c
 * @queued: see gauges.c
 * @partials: see &struct iotally_partial
 * @nr_notes: its notes in the table of notes.c
 * @hwqs: its queues
 */
struct iotally_disk {
	struct iotally_busy busy;
	struct block_stats stats;
	unsigned int nr_hwqs;
	unsigned int nr_usual_hwqs;
	atomic_t slow_path_refs;
	struct iotally_disk *head;
	enum iotally_disk_type type;
	enum iotally_disk_state state;
	bool no_completions;
	struct iotally_pair *root_cgroup;
	struct iotally_child **partitions;
	struct iotally_pair *other_cgroups;
	struct iotally_pair *removed_cgroups;

	enum iotally_layer layer;
	bool removed;
	bool dismantled;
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
	struct {
		u64 scanned;
		u64 oldest;
		u64 ages;
	} census;
	struct {
		u64 since;
		u64 ios;
		atomic64_t frozen_since;
	} stall;
	struct {
		u64 last;
		u64 total;
		bool fell;
	} queued;
	struct iotally_partial partials[IOTALLY_NR_PARTIALS];
	atomic_t nr_notes;

	struct iotally_hwq hwqs[];
};

/* Guards the look-up table, disks' states, and what disks share. Nests in a device's lock. */
extern struct mutex iotally_block_lock;

static inline bool iotally_disk_counts(const struct iotally_disk *disk)
{
	/* Pairs with the release as it starts. */
	return smp_load_acquire(&disk->state) == IOTALLY_COUNTING;
}

/* One more I/O is in flight. Only a queue's first and last can change whether its disk is busy. */
static __always_inline void iotally_hwq_enter(struct iotally_hwq *hwq, u64 now)
{
	for (; hwq && !atomic_fetch_inc(&hwq->in_flight); hwq = hwq->of_head)
		iotally_busy_enter(&hwq->disk->busy, hwq, now);
}

static __always_inline void iotally_hwq_leave(struct iotally_hwq *hwq, u64 now)
{
	for (; hwq && atomic_dec_and_test(&hwq->in_flight); hwq = hwq->of_head)
		iotally_busy_leave(&hwq->disk->busy, hwq, now);
}

/* @disk, and then its head, if it has one that is counting. */
#define iotally_for_disk_and_head(each, disk)					\
	for (each = (disk); each;						\
	     each = each->head && iotally_disk_counts(each->head) ? each->head : NULL)

extern const struct iotally_ops iotally_disk_ops;

struct iotally_disk *iotally_disk_alloc(unsigned int nr_hwqs);
void iotally_disk_put(struct iotally_disk *disk);
void iotally_disk_stop(struct iotally_disk *disk);
void iotally_disk_settle(struct iotally_disk *disk);

#endif /* IOTALLY_BLOCK_DISK_H */
