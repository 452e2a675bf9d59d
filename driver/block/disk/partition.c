// SPDX-License-Identifier: GPL-2.0
/* A re-read of the table removes and adds every partition, which then starts from zero. */

#include "block/disk/partition.h"
#include "compat/block.h"
#include "lib/alloc.h"

int iotally_partition_add(struct iotally_disk *disk, struct block_device *bdev)
{
	struct iotally_child **partitions = disk->partitions, *child;
	u8 partno = iotally_partno(bdev);

	if (!partitions)
		partitions = iotally_zalloc((U8_MAX + 1) * sizeof(*partitions), NUMA_NO_NODE);
	if (!partitions)
		return -ENOMEM;
	/* Probes must find both the array and the child initialised. */
	smp_store_release(&disk->partitions, partitions);
	child = iotally_child_create(&disk->stats, partition, partno, dev_name(&bdev->bd_device));
	/* As above. */
	smp_store_release(&partitions[partno], child);
	return child ? 0 : -ENOMEM;
}

void iotally_partition_remove(struct iotally_disk *disk, struct block_device *bdev)
{
	if (disk->partitions)
		iotally_child_remove(xchg(&disk->partitions[iotally_partno(bdev)], NULL));
}
