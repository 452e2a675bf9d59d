// SPDX-License-Identifier: GPL-2.0
/* A new disk, and the tables that sort its I/O. */

#include "block/disk/disk.h"
#include "block/disk/op.h"
#include "lib/alloc.h"

DEFINE_MUTEX(iotally_block_lock);

struct iotally_disk *iotally_disk_alloc(unsigned int nr_hwqs)
{
	struct iotally_disk *disk = iotally_zalloc(struct_size(disk, hwqs, nr_hwqs), NUMA_NO_NODE);
	unsigned int queue;

	if (!disk)
		return NULL;
	kref_init(&disk->ref);
	iotally_busy_init(&disk->busy, disk->hwqs, nr_hwqs);
	INIT_LIST_HEAD(&disk->multipath.node);
	INIT_LIST_HEAD(&disk->multipath.paths);
	disk->nr_hwqs = nr_hwqs;
	for (queue = 0; queue < nr_hwqs; queue++)
		disk->hwqs[queue].disk = disk;
	return disk;
}

#define OP(name) ((__force u32)REQ_OP_##name)

/* As in diskstats, all that is neither a read nor a discard counts as a write. */
const u8 iotally_op_table[1 << REQ_OP_BITS] = {
	[OP(READ)] = IOTALLY_READ,
	[OP(WRITE)] = IOTALLY_WRITE,
	[OP(FLUSH)] = IOTALLY_FLUSH,
	[OP(DISCARD)] = IOTALLY_DISCARD,
	[OP(DISCARD) + 1 ... OP(DRV_IN) - 1] = IOTALLY_WRITE,
	[OP(DRV_IN) ... (1 << REQ_OP_BITS) - 1] = IOTALLY_NOT_IO,
};

#define STATUS_ERRNO(X, name, errno, help) errno,

unsigned int iotally_status_index(blk_status_t status)
{
	static const u8 errnos[] = { BLOCK_STATUSES(STATUS_ERRNO, unused) };
	int errno = -blk_status_to_errno(status);
	unsigned int i = 0;

	/* The device's lack of resources, as opposed to the kernel's. */
	if (errno == EBUSY)
		errno = ENOMEM;
	while (errnos[i] && errnos[i] != errno)
		i++;
	return i;
}
