/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the usual I/O: a whole, successful and quick read or write, on a CPU that has
 * its own storage for all that the I/O counts on. This calls no function. For any
 * other I/O the caller takes the general path, which also asks for that storage.
 *
 * A quiet cgroup or partition has none. Then the usual path counts on the disk alone,
 * and iotally_account_children() does the rest.
 */
#ifndef IOTALLY_BLOCK_USUAL_H
#define IOTALLY_BLOCK_USUAL_H

#include "block/account.h"
#include "block/cgroup.h"
#include "block/partition.h"
#include "block/slow.h"

/* The bits of an operation that are clear in a read and in a write. */
#define IOTALLY_OTHER_OPS (REQ_OP_MASK & ~REQ_OP_WRITE)

/* Tells the compiler what an earlier test has shown. */
#define iotally_assume(condition) do { if (!(condition)) __builtin_unreachable(); } while (0)

/* Where this CPU counts an I/O. A child that it does not count on has no words. */
struct iotally_places {
	struct iotally_batch disk;
	struct iotally_child_batch cgroup;
	struct iotally_child_batch partition;
};

static __always_inline bool iotally_is_read_or_write(blk_opf_t opf)
{
	BUILD_BUG_ON((__force int)REQ_OP_READ != IOTALLY_READ);
	BUILD_BUG_ON((__force int)REQ_OP_WRITE != IOTALLY_WRITE);
	return !(opf & IOTALLY_OTHER_OPS);
}

/* These fill in @places, or return false. The bios of a cgroup with a limit have notes. */
static __always_inline bool iotally_place_pair(struct iotally_places *places,
					       struct iotally_pair *pair)
{
	return likely(pair && !iotally_is_limited(pair) &&
		      iotally_child_try_begin(&places->cgroup, &pair->keyed.child));
}

static __always_inline bool iotally_place_children(struct iotally_places *places,
						   struct iotally_disk *disk,
						   struct kernfs_node *cgroup, u8 partno)
{
	struct iotally_child *partition = iotally_partition(disk, partno);

	*places = (struct iotally_places){ };
	if (partition && !iotally_child_try_begin(&places->partition, partition))
		return false;
	return !iotally_counts_cgroups() ||
	       iotally_place_pair(places, iotally_pair_find(disk, cgroup));
}

/* One comparison rules out the slow log, and a time that two clocks' errors made negative. */
static __always_inline bool iotally_is_quick(s64 latency)
{
	if (unlikely((u64)latency > iotally_slow_ns))
		return false;
	iotally_assume(latency >= 0);
	return true;
}

static __always_inline void iotally_count_usual(struct iotally_places *places,
						struct iotally_disk *disk, bool is_bio_disk,
						const struct iotally_io *io, unsigned int parts)
{
	iotally_count(&places->disk, &disk->stats, io,
		      is_bio_disk ? parts & ~IOTALLY_NOT_ON_BIO_DISKS : parts);
	if (places->cgroup.words)
		iotally_count_child(&places->cgroup, &disk->stats, true, io, parts);
	if (places->partition.words)
		iotally_count_child(&places->partition, &disk->stats, false, io, parts);
}

#endif /* IOTALLY_BLOCK_USUAL_H */
