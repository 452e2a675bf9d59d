// SPDX-License-Identifier: GPL-2.0
/*
 * Enters an I/O into the counters, in two steps: its transfer, and its end.
 * They are apart only for a write that waits for a flush in between.
 */

#include "block/block.h"

#define CREATE_TRACE_POINTS
#include "block/events.h"

#define OP(name) ((__force u32)REQ_OP_##name)

/* As in diskstats, all that is neither a read nor a discard counts as a write. */
const u8 iotally_ops[1 << REQ_OP_BITS] = {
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

static unsigned int status_index(blk_status_t status)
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

static void transfer(struct iotally_disk *disk, const struct iotally_io *io)
{
	struct block_stats *stats = &disk->stats;

	if (io->op != IOTALLY_FLUSH) {
		iotally_add_nth(stats, read_bytes, io->op, io->bytes);
		iotally_queue_add(stats, io->queue, bytes, io->bytes);
		iotally_observe_nth(stats, read_size_bytes, io->op, io->bytes);
	}
	if (io->service != IOTALLY_UNTIMED) {
		iotally_observe_nth(stats, read_service_ns, io->op, io->service);
		iotally_queue_add(stats, io->queue, service_ns, io->service);
	} else {
		iotally_inc(stats, service_untimed);
		iotally_queue_inc(stats, io->queue, untimed);
	}
	if (io->wait != IOTALLY_UNTIMED)
		iotally_observe_nth(stats, read_wait_ns, io->op, io->wait);
	else
		iotally_inc(stats, wait_untimed);
	trace_iotally_complete(disk->dev, io);
}

void iotally_account_transfer(struct iotally_disk *disk, const struct iotally_io *io)
{
	struct iotally_disk *each;

	iotally_for_disk_and_head(each, disk)
		transfer(each, io);
}

/* In place of a transfer, for the write that only carries a flush. */
void iotally_account_empty_write(struct iotally_disk *disk, const struct iotally_io *io)
{
	struct iotally_disk *each;

	iotally_queue_inc(&disk->stats, io->queue, untimed);
	iotally_for_disk_and_head(each, disk)
		trace_iotally_complete(each->dev, io);
}

void iotally_account_end(struct iotally_disk *disk, const struct iotally_io *io)
{
	struct iotally_disk *each;

	iotally_queue_inc(&disk->stats, io->queue, ios);
	iotally_for_disk_and_head(each, disk) {
		struct block_stats *stats = &each->stats;

		iotally_add_nth(stats, read_ios, io->op, 1);
		iotally_add_nth(stats, completed_hardirq, iotally_context(io->polled), 1);
		if (io->remote)
			iotally_inc(stats, completed_remote);
		if (io->status) {
			iotally_add_nth(stats, read_errors, io->op, 1);
			iotally_add_nth(stats, errors_notsupp, status_index(io->status), 1);
		}
	}
}
