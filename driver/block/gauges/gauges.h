/* SPDX-License-Identifier: GPL-2.0 */
/* The values of a disk that are worked out when someone reads them. */
#ifndef IOTALLY_BLOCK_GAUGES_H
#define IOTALLY_BLOCK_GAUGES_H

#include "block/disk/disk.h"

/**
 * struct iotally_pending - the I/Os that are pending on a disk
 * @count: how many
 * @oldest: the age of the oldest
 * @ages: the sum of all ages
 */
struct iotally_pending {
	unsigned int count;
	u64 oldest;
	u64 ages;
};

void iotally_gauges_sample(struct iotally_disk *disk, struct iotally_sample *sample);

/* Under the lock of the disk's published device. @ios is the number that it has completed. */
void iotally_pending_requests(struct iotally_disk *disk, u64 ios, u64 now,
			      struct iotally_pending *pending);

/* For how long at least the queue has been frozen, or 0. The disk must not be removed. */
u64 iotally_frozen_for(struct iotally_disk *disk, u64 now);

#endif /* IOTALLY_BLOCK_GAUGES_H */
