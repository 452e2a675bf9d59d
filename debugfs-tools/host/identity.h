/* SPDX-License-Identifier: GPL-2.0 */
/* The models, serial numbers and WWIDs of disks, read once, and without hanging on a hung disk. */
#ifndef IOTALLY_IDENTITY_H
#define IOTALLY_IDENTITY_H

#include <iotally.h>

struct identity {
	uint64_t id;
	/* Not escaped; NULL until the disk has answered. */
	char *model, *serial;
	/* The same, or the UUID of a volume; NULL if there is none. */
	char *wwid;
	/* The pipe from a process that still waits for the disk, or -1. */
	int overdue;
};

/* Starts zeroed. */
struct identity_cache {
	char *load;
	struct identity *entries;
	size_t count;
};

/*
 * Make the cache's entries those of the snapshot's @devices, index for index.
 * The devices are in the snapshot's order.
 */
void identity_cache_update(struct identity_cache *cache, const struct iotally_snapshot *snapshot,
			   const struct iotally_device *const *devices, size_t count);

/* The entry of a device of the last update, or NULL. */
const struct identity *identity_find(const struct identity_cache *cache,
				     const struct iotally_device *device);
void identity_cache_free(struct identity_cache *cache);

#endif /* IOTALLY_IDENTITY_H */
