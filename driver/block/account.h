/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Enters an I/O into the counters.
 *
 * iotally_count() and iotally_count_child() are the only code that does so. The
 * usual paths inline them through usual.h with most of the I/O constant, and the
 * compiler drops what cannot happen there. All else calls iotally_account().
 */
#ifndef IOTALLY_BLOCK_ACCOUNT_H
#define IOTALLY_BLOCK_ACCOUNT_H

#include "block/disk.h"
#include "block/op.h"

#define IOTALLY_UNTIMED		(-1LL)
#define IOTALLY_NO_QUEUE	(-1)

/* What there is to count of an I/O. Most have IOTALLY_WHOLE. */
enum iotally_part {
	IOTALLY_BYTES	= BIT(0),
	IOTALLY_SIZE	= BIT(1),
	IOTALLY_SERVICE	= BIT(2),
	IOTALLY_WAIT	= BIT(3),
	IOTALLY_EMPTY	= BIT(4),	/* in place of those four: it only carried a flush */
	IOTALLY_END	= BIT(5),	/* it is one more I/O */
	IOTALLY_OUTCOME	= BIT(6),	/* its status, and where it completed */
	IOTALLY_MERGES	= BIT(7),
	IOTALLY_LATENCY	= BIT(8),
	IOTALLY_REFUSED	= BIT(9),	/* in place of all others */

	IOTALLY_TRANSFER = IOTALLY_BYTES | IOTALLY_SIZE | IOTALLY_SERVICE | IOTALLY_WAIT,
	IOTALLY_WHOLE	= IOTALLY_TRANSFER | IOTALLY_END | IOTALLY_OUTCOME | IOTALLY_MERGES |
			  IOTALLY_LATENCY,
};

struct iotally_submitter {
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

struct iotally_io {
	unsigned int parts;
	size_t op;		/* an enum iotally_op, in the type of an index */
	int queue;
	unsigned int bytes;
	unsigned int merges;
	sector_t sector;
	s64 wait;
	s64 service;
	s64 latency;
	blk_status_t status;
	bool polled;
	bool remote;
	/* Whose it is. A NULL cgroup is the root; a pid of 0 is unknown. */
	u8 partno;
	struct kernfs_node *cgroup;
	struct iotally_submitter submitter;
};

/* The submitter of an empty write waits for a flush. */
static __always_inline size_t iotally_latency_op(const struct iotally_io *io, unsigned int parts)
{
	return parts & IOTALLY_EMPTY ? IOTALLY_FLUSH : io->op;
}

/* A device may turn these away without being at fault. The submitter tries again, and waits. */
static inline bool iotally_is_refusal(blk_opf_t opf, blk_status_t status)
{
	return status == BLK_STS_AGAIN && opf & (REQ_NOWAIT | REQ_RAHEAD);
}

unsigned int iotally_status_index(blk_status_t status);
void iotally_account(struct iotally_disk *disk, struct iotally_pair *pair,
		     const struct iotally_io *io);
void iotally_account_children(struct iotally_disk *disk, struct iotally_pair *pair,
			      const struct iotally_io *io);

/* Through @batch, or through the plain macros where it is a constant NULL. */
#define count_add(batch, stats, name, nth, n)						\
	((batch) ? iotally_batch_add(batch, stats, name, nth, n) :			\
		   iotally_add_nth(stats, name, nth, n))
#define count_observe(batch, stats, name, nth, value)					\
	((batch) ? iotally_batch_observe(batch, stats, name, nth, value) :		\
		   iotally_observe_nth(stats, name, nth, value))
#define count_queue(batch, stats, queue, name, n)					\
	(__builtin_constant_p(queue) && (queue) == IOTALLY_NO_QUEUE ? (void)0 :		\
	 (batch) ? iotally_batch_queue_add(batch, stats, name, n) :			\
		   iotally_queue_add(stats, queue, name, n))

static __always_inline void count_service(struct iotally_batch *batch, struct block_stats *stats,
					  const struct iotally_io *io)
{
	if (io->service >= 0) {
		count_queue(batch, stats, io->queue, service_ns, io->service);
		count_observe(batch, stats, read_service_ns, io->op, io->service);
	} else {
		count_queue(batch, stats, io->queue, untimed, 1);
		count_add(batch, stats, service_untimed, 0, 1);
	}
}

static __always_inline void count_outcome(struct iotally_batch *batch, struct block_stats *stats,
					  const struct iotally_io *io)
{
	/* A constant index in each branch costs less than a computed one. */
	if (unlikely(io->polled))
		count_add(batch, stats, completed_polled, 0, 1);
	else if (in_hardirq())
		count_add(batch, stats, completed_hardirq, 0, 1);
	else if (in_serving_softirq())
		count_add(batch, stats, completed_softirq, 0, 1);
	else
		count_add(batch, stats, completed_task, 0, 1);
	if (io->remote)
		count_add(batch, stats, completed_remote, 0, 1);
	if (io->status) {
		count_add(batch, stats, read_errors, io->op, 1);
		count_add(batch, stats, errors_notsupp, iotally_status_index(io->status), 1);
	}
}

static __always_inline void iotally_count(struct iotally_batch *batch, struct block_stats *stats,
					  const struct iotally_io *io, unsigned int parts)
{
	if (parts & IOTALLY_SERVICE)
		count_service(batch, stats, io);
	if (parts & IOTALLY_WAIT && io->wait >= 0)
		count_observe(batch, stats, read_wait_ns, io->op, io->wait);
	else if (parts & IOTALLY_WAIT)
		count_add(batch, stats, wait_untimed, 0, 1);
	if (parts & IOTALLY_LATENCY && io->latency >= 0)
		count_observe(batch, stats, read_latency_ns, iotally_latency_op(io, parts),
			      io->latency);
	else if (parts & IOTALLY_LATENCY)
		count_add(batch, stats, latency_untimed, 0, 1);
	if (parts & IOTALLY_REFUSED)
		count_add(batch, stats, refused, 0, 1);
	if (parts & IOTALLY_EMPTY)
		count_queue(batch, stats, io->queue, untimed, 1);
	if (parts & IOTALLY_SIZE && io->op != IOTALLY_FLUSH)
		count_observe(batch, stats, read_size_bytes, io->op, io->bytes);
	if (parts & IOTALLY_BYTES && io->op != IOTALLY_FLUSH) {
		count_add(batch, stats, read_bytes, io->op, io->bytes);
		count_queue(batch, stats, io->queue, bytes, io->bytes);
	}
	if (parts & IOTALLY_END) {
		count_add(batch, stats, read_ios, io->op, 1);
		count_queue(batch, stats, io->queue, ios, 1);
	}
	if (parts & IOTALLY_OUTCOME)
		count_outcome(batch, stats, io);
	if (parts & IOTALLY_MERGES && io->merges)
		count_add(batch, stats, merges, 0, io->merges);
}

#undef count_add
#undef count_observe
#undef count_queue

/* On a partition, or on a cgroup, whose rows begin with the same ones. */
static __always_inline void iotally_count_child(struct iotally_child_batch *batch,
						struct block_stats *stats, bool is_cgroup,
						const struct iotally_io *io, unsigned int parts)
{
	if (parts & IOTALLY_END)
		iotally_child_add(batch, stats, partition, read_ios, io->op, 1);
	if (parts & IOTALLY_BYTES && io->op != IOTALLY_FLUSH)
		iotally_child_add(batch, stats, partition, read_bytes, io->op, io->bytes);
	if (parts & IOTALLY_OUTCOME && io->status)
		iotally_child_add(batch, stats, partition, read_errors, io->op, 1);
	if (is_cgroup && parts & IOTALLY_SERVICE && io->service >= 0)
		iotally_child_add(batch, stats, cgroup, read_service_ns, io->op, io->service);
	if (parts & IOTALLY_LATENCY && io->latency >= 0)
		iotally_child_observe(batch, stats, partition, read_latency_ns,
				      iotally_latency_op(io, parts), io->latency);
	else if (parts & IOTALLY_LATENCY)
		iotally_child_add(batch, stats, partition, latency_untimed, 0, 1);
}

/* A bio-based disk shows its service time as its latency, and has no wait. */
#define IOTALLY_NOT_ON_BIO_DISKS (IOTALLY_LATENCY | IOTALLY_WAIT)

#endif /* IOTALLY_BLOCK_ACCOUNT_H */
