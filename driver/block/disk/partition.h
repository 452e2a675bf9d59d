/* SPDX-License-Identifier: GPL-2.0 */
/* A disk's partitions, as keyed children of its device. */
#ifndef IOTALLY_PARTITION_H
#define IOTALLY_PARTITION_H

#include "block/disk/disk.h"

/* Both under the block class's lock, while the disk is published. */
int iotally_partition_add(struct iotally_disk *disk, struct block_device *bdev);
void iotally_partition_remove(struct iotally_disk *disk, struct block_device *bdev);

/* For probes. NULL for number 0, which is the whole disk, and for one that is not counted. */
static __always_inline struct iotally_child *iotally_partition(struct iotally_disk *disk, u8 partno)
{
	struct iotally_child **partitions = partno ? READ_ONCE(disk->partitions) : NULL;

	return partitions ? READ_ONCE(partitions[partno]) : NULL;
}

#endif /* IOTALLY_PARTITION_H */
