// SPDX-License-Identifier: GPL-2.0
/* The general way to count an I/O, and the tables that classify it. */

#include "block/account.h"
#include "block/capture.h"
#include "block/cgroup.h"
#include "block/partition.h"
#include "block/slow.h"

#define CREATE_TRACE_POINTS
#include "block/events.h"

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

const char iotally_op_names[IOTALLY_NR_OPS][8] = {
	[IOTALLY_READ] = "read",
	[IOTALLY_WRITE] = "write",
	[IOTALLY_DISCARD] = "discard",
	[IOTALLY_FLUSH] = "flush",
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

static noinline __cold void count_without_batch(struct iotally_disk *disk,
						const struct iotally_io *io, unsigned int parts)
{
	iotally_count(NULL, &disk->stats, io, parts);
}

static void count_on_child(struct iotally_disk *disk, struct iotally_child *child, bool is_cgroup,
			   const struct iotally_io *io)
{
	struct iotally_child_batch batch;

	iotally_child_begin(&batch, &disk->stats, child);
	iotally_count_child(&batch, &disk->stats, is_cgroup, io, io->parts);
}

/* The share of iotally_account() that is for the cgroup and the partition. */
void iotally_account_children(struct iotally_disk *disk, struct iotally_pair *pair,
			      const struct iotally_io *io)
{
	struct iotally_child *partition = iotally_partition(disk, io->partno);

	if (pair)
		count_on_child(disk, &pair->keyed.child, true, io);
	else if (iotally_counts_cgroups() && io->parts & IOTALLY_END)
		iotally_inc(&disk->stats, ios_without_cgroup);
	if (partition)
		count_on_child(disk, partition, false, io);
}

/**
 * iotally_account() - count an I/O on a disk, its partition and its cgroup
 * @disk: the disk alone. For a path, the caller does the same on the head.
 * @pair: iotally_pair_of() the I/O's cgroup on @disk
 * @io: the I/O
 */
void iotally_account(struct iotally_disk *disk, struct iotally_pair *pair,
		     const struct iotally_io *io)
{
	unsigned int parts = io->parts;
	struct iotally_batch batch;

	iotally_account_children(disk, pair, io);
	if (disk->type == IOTALLY_DISK_BIO)
		parts &= ~IOTALLY_NOT_ON_BIO_DISKS;
	if (likely(iotally_batch_begin(&batch, &disk->stats, io->queue)))
		iotally_count(&batch, &disk->stats, io, parts);
	else
		count_without_batch(disk, io, parts);
	iotally_slow_note(disk, io);
	if (parts & (IOTALLY_SERVICE | IOTALLY_EMPTY))
		trace_iotally_complete(disk->dev, io);
	if (iotally_is_capturing() && parts & (IOTALLY_SERVICE | IOTALLY_EMPTY))
		iotally_capture(disk->dev, io);
}
