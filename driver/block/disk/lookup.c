// SPDX-License-Identifier: GPL-2.0
/* From a request queue to its disk. Queue ids are small and dense, so this is an array. */

#include <linux/slab.h>

#include "block/disk/lookup.h"
#include "lib/alloc.h"

#define MIN_SIZE 64

static struct iotally_lookup empty;
struct iotally_lookup __rcu *iotally_lookup __read_mostly = RCU_INITIALIZER(&empty);

#define locked(pointer) rcu_dereference_protected(pointer, lockdep_is_held(&iotally_block_lock))

/* Make room, so that iotally_lookup_set() cannot fail. */
int iotally_lookup_reserve(unsigned int id)
{
	struct iotally_lookup *old = locked(iotally_lookup), *new;
	unsigned int size = max_t(unsigned int, 2 * id, MIN_SIZE), i;

	if (id < old->size)
		return 0;
	new = iotally_zalloc(struct_size(new, disks, size), NUMA_NO_NODE);
	if (!new)
		return -ENOMEM;
	new->size = size;
	for (i = 0; i < old->size; i++)
		RCU_INIT_POINTER(new->disks[i], locked(old->disks[i]));
	rcu_assign_pointer(iotally_lookup, new);
	if (old != &empty)
		kvfree_rcu(old, rcu);
	return 0;
}

void iotally_lookup_set(unsigned int id, struct iotally_disk *disk)
{
	struct iotally_lookup *lookup = locked(iotally_lookup);

	if (id < lookup->size)
		rcu_assign_pointer(lookup->disks[id], disk);
}

bool iotally_lookup_has(const struct iotally_disk *disk)
{
	struct iotally_lookup *lookup = locked(iotally_lookup);

	return disk->queue_id < lookup->size && locked(lookup->disks[disk->queue_id]) == disk;
}

/* No probe is running. */
void iotally_lookup_exit(void)
{
	struct iotally_lookup *lookup = rcu_dereference_protected(iotally_lookup, true);

	if (lookup != &empty)
		kvfree(lookup);
}
