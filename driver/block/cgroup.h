/* SPDX-License-Identifier: GPL-2.0 */
/* What each cgroup has done on each disk. */
#ifndef IOTALLY_CGROUP_H
#define IOTALLY_CGROUP_H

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

struct iotally_pair *__iotally_pair_of(struct iotally_disk *disk, struct kernfs_node *node);

/* For probes: where the cgroup @node counts on @disk. NULL only if cgroups are off. */
static __always_inline struct iotally_pair *iotally_pair_of(struct iotally_disk *disk,
							    struct kernfs_node *node)
{
	return iotally_counts_cgroups() ? __iotally_pair_of(disk, node) : NULL;
}

static inline bool iotally_is_limited(const struct iotally_pair *pair)
{
	return pair && READ_ONCE(pair->limited);
}

void iotally_count_throttled(struct iotally_disk *disk, struct kernfs_node *node, bool write,
			     u64 ns);

const char *iotally_cgroups_mode(void);
int iotally_cgroups_init(const struct iotally_source *source);
void iotally_cgroups_exit(void);
int iotally_cgroups_add_disk(struct iotally_disk *disk);
void iotally_cgroups_forget_departed(void);

#endif /* IOTALLY_CGROUP_H */
