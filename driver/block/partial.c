// SPDX-License-Identifier: GPL-2.0
/*
 * A request that completes in parts forgets its size, and is usually issued
 * again under another tag. Remember the parts, so that it counts once and whole.
 * Completions of one request never overlap, so only claiming an entry can race.
 */

#include "block/partial.h"

static struct iotally_partial *find(struct iotally_disk *disk, struct request *rq)
{
	unsigned int i;

	for (i = 0; i < IOTALLY_NR_PARTIALS; i++)
		if (READ_ONCE(disk->partials[i].rq) == rq)
			return &disk->partials[i];
	return NULL;
}

static struct iotally_partial *claim(struct iotally_disk *disk, struct request *rq)
{
	unsigned int i;

	for (i = 0; i < IOTALLY_NR_PARTIALS; i++) {
		if (!cmpxchg(&disk->partials[i].rq, NULL, rq)) {
			atomic_inc(&disk->slow_path_refs);
			return &disk->partials[i];
		}
	}
	return NULL;
}

static void release(struct iotally_disk *disk, struct iotally_partial *partial)
{
	partial->bytes = 0;
	partial->status = BLK_STS_OK;
	/* The next owner starts from those zeros. */
	smp_store_release(&partial->rq, NULL);
	atomic_dec(&disk->slow_path_refs);
}

static void keep_older(struct iotally_accepted *accepted, const struct iotally_accepted *other)
{
	accepted->disk = min(accepted->disk, other->disk);
	accepted->head = min(accepted->head, other->head);
}

/* Returns false if there is no room, and the caller must count the bytes itself. */
bool iotally_partial_add(struct iotally_disk *disk, struct request *rq, const struct iotally_io *io,
			 const struct iotally_accepted *accepted)
{
	struct iotally_partial *partial = find(disk, rq) ?: claim(disk, rq);

	if (!partial)
		return false;
	if (partial->bytes)
		keep_older(&partial->accepted, accepted);
	else
		partial->accepted = *accepted;
	partial->bytes += io->bytes;
	if (io->status)
		partial->status = io->status;
	return true;
}

/* Extend @io, the last part of @rq, by the earlier ones. */
void iotally_partial_take(struct iotally_disk *disk, struct request *rq, struct iotally_io *io,
			  struct iotally_accepted *accepted)
{
	struct iotally_partial *partial;

	if (atomic_read(&disk->slow_path_refs) == !!disk->head)
		return;
	partial = find(disk, rq);
	if (!partial)
		return;
	keep_older(accepted, &partial->accepted);
	io->bytes += partial->bytes;
	io->sector -= partial->bytes >> SECTOR_SHIFT;
	if (!io->status)
		io->status = partial->status;
	release(disk, partial);
}

/* No probe is using the disk. */
void iotally_partial_sweep(struct iotally_disk *disk)
{
	unsigned int i;

	for (i = 0; i < IOTALLY_NR_PARTIALS; i++)
		if (disk->partials[i].rq)
			release(disk, &disk->partials[i]);
}
