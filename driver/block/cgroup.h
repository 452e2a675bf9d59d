/* SPDX-License-Identifier: GPL-2.0 */
/* What each cgroup has done on each disk. */
#ifndef IOTALLY_CGROUP_H
#define IOTALLY_CGROUP_H

#include <linux/hash.h>
#include <linux/jump_label.h>

#include "block/disk.h"
#include "compat/cgroup.h"
#include "core/child.h"

/**
 * struct iotally_pair - one cgroup on one disk
 * @next: in its chain of the hash table
 * @disk: the disk
 * @node: the cgroup's directory; NULL for the root and for the two reserved rows
 * @limited: io.max has seen a bio of it, so its bios may have notes
 * @removed_at: when its cgroup was first seen to be removed, or 0
 * @unused: in a list of pairs that are to be freed
 * @keyed: its counters
 * @shared: their shared set
 */
struct iotally_pair {
	struct iotally_pair *next;
	struct iotally_disk *disk;
	struct kernfs_node *node;
	bool limited;
	unsigned long removed_at;
	struct llist_node unused;
	struct iotally_keyed keyed;
	u64 shared[];
};

DECLARE_STATIC_KEY_TRUE(iotally_cgroups_key);

static __always_inline bool iotally_counts_cgroups(void)
{
	return IS_ENABLED(CONFIG_BLK_CGROUP) && static_branch_likely(&iotally_cgroups_key);
}

#define IOTALLY_CHAIN_BITS 12

extern struct iotally_pair *iotally_pair_chains[1 << IOTALLY_CHAIN_BITS];

/* The root has a chain of its own in each disk, so that it needs no hashing. */
static __always_inline struct iotally_pair **iotally_pair_chain(struct iotally_disk *disk,
								struct kernfs_node *node)
{
	unsigned long key = (unsigned long)node + ((unsigned long)disk >> 4);

	return node ? &iotally_pair_chains[hash_long(key, IOTALLY_CHAIN_BITS)] : &disk->root_cgroup;
}

/* Search the chain that begins with @pair. */
static __always_inline struct iotally_pair *
iotally_pair_search(struct iotally_pair *pair, struct iotally_disk *disk, struct kernfs_node *node)
{
	while (pair && unlikely(pair->node != node || pair->disk != disk))
		pair = READ_ONCE(pair->next);
	return pair;
}

/* For probes. NULL if the cgroup @node has no pair on @disk yet. */
static __always_inline struct iotally_pair *iotally_pair_find(struct iotally_disk *disk,
							      struct kernfs_node *node)
{
	return iotally_pair_search(READ_ONCE(*iotally_pair_chain(disk, node)), disk, node);
}

struct iotally_pair *__iotally_pair_of(struct iotally_disk *disk, struct kernfs_node *node);

/* For probes: where the cgroup @node counts on @disk. NULL if cgroups are off, or no row is left. */
static __always_inline struct iotally_pair *iotally_pair_of(struct iotally_disk *disk,
							    struct kernfs_node *node)
{
	return iotally_counts_cgroups() ? __iotally_pair_of(disk, node) : NULL;
}

static inline bool iotally_is_limited(const struct iotally_pair *pair)
{
	/* It is tested once, and READ_ONCE() would cost an instruction. */
	return pair && data_race(pair->limited);
}

void iotally_count_throttled(struct iotally_disk *disk, struct kernfs_node *node, bool write,
			     u64 ns);

const char *iotally_cgroups_mode(void);
int iotally_cgroups_init(const struct iotally_source *source);
void iotally_cgroups_exit(void);
void iotally_cgroups_forget_departed(void);

#endif /* IOTALLY_CGROUP_H */
