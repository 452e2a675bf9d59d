/* SPDX-License-Identifier: GPL-2.0 */
/* The disks that are counting, by the id of their queue. */
#ifndef IOTALLY_BLOCK_LOOKUP_H
#define IOTALLY_BLOCK_LOOKUP_H

#include "block/disk/disk.h"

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

/* The kernel reuses ids, but a new disk replaces the entry before it does any I/O. */
static __always_inline struct iotally_disk *iotally_disk_lookup(const struct request_queue *q)
{
	struct iotally_lookup *lookup = rcu_dereference_sched(iotally_lookup);
	size_t id = (unsigned int)q->id;

	return likely(id < lookup->size) ? rcu_dereference_sched(*(lookup->disks + id)) : NULL;
}

static __always_inline struct iotally_disk *iotally_disk_of_bio(const struct bio *bio)
{
	return iotally_disk_lookup(bio->bi_bdev->bd_queue);
}

#endif /* IOTALLY_BLOCK_LOOKUP_H */
