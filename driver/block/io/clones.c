// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the bios that a task submits from those that only look so.
 * A stacking driver submits from within submit_bio(), where current->bio_list is
 * set. But md parks its clones of a write in the task's plug, and they come out
 * later, looking like the task's own. An md array announces each clone with
 * block_bio_remap. dm-raid does not, but its clones share the original's vector.
 */

#include <linux/blkdev.h>
#include <linux/major.h>
#include <linux/tracepoint.h>

#include "block/io/probes.h"
#include "lib/alloc.h"
#include "lib/keyset.h"

/* Several times what a plug can hold of one task's writes. */
#define SET_SIZE 8192

struct set {
	struct iotally_keyset keys;
	atomic_t count;
};

static struct set announced, vectors;
static struct set *const sets[] = { &announced, &vectors };

/* For each index of @vectors, the bio that owns the vector and its disk. Both are only compared. */
static struct original {
	const struct bio *bio;
	const struct gendisk *disk;
} *originals;

static int find(struct set *set, const void *key)
{
	return atomic_read(&set->count) ? iotally_keyset_find(&set->keys, key) : -1;
}

/* Returns the key's index, or -1 if the set is full. */
static int add(struct set *set, const void *key)
{
	int index = find(set, key);

	if (index >= 0)
		return index;
	index = iotally_keyset_add(&set->keys, key);
	if (index >= 0)
		atomic_inc(&set->count);
	return index;
}

static bool remove_at(struct set *set, int index)
{
	if (index < 0)
		return false;
	iotally_keyset_remove(&set->keys, index);
	atomic_dec(&set->count);
	return true;
}

static bool is_cloned_write(struct bio *bio)
{
	return bio_flagged(bio, BIO_CLONED) && op_is_write(bio_op(bio));
}

void iotally_clone_announced(struct bio *bio, dev_t from)
{
	if (MAJOR(from) == MD_MAJOR && is_cloned_write(bio))
		add(&announced, bio);
}

/* A write to a dm device. Clones may share their vector with each other, so they cannot serve. */
void iotally_original_begins(struct bio *bio)
{
	int index;

	if (bio_flagged(bio, BIO_CLONED) || !op_is_write(bio_op(bio)) || !bio_has_data(bio))
		return;
	index = add(&vectors, bio->bi_io_vec);
	if (index >= 0)
		originals[index] = (struct original){ bio, bio->bi_bdev->bd_disk };
}

void iotally_original_ends(struct bio *bio)
{
	int index;

	if (bio_flagged(bio, BIO_CLONED) || !bio->bi_io_vec)
		return;
	index = find(&vectors, bio->bi_io_vec);
	if (index >= 0 && originals[index].bio == bio)
		remove_at(&vectors, index);
}

/* Ask once for each submission. */
bool iotally_is_parked_clone(struct bio *bio)
{
	int index;

	if (!is_cloned_write(bio))
		return false;
	if (remove_at(&announced, find(&announced, bio)))
		return true;
	index = bio->bi_io_vec ? find(&vectors, bio->bi_io_vec) : -1;
	return index >= 0 && originals[index].disk != bio->bi_bdev->bd_disk;
}

/* While no probe of the task PMU is attached: allocate the tables, or else empty them. */
int iotally_clones_prepare(void)
{
	unsigned int i;

	originals = originals ?: iotally_zalloc(SET_SIZE * sizeof(*originals), NUMA_NO_NODE);
	if (!originals)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(sets); i++) {
		struct set *set = sets[i];

		if (!set->keys.keys && iotally_keyset_init(&set->keys, SET_SIZE))
			return -ENOMEM;
		/* Bios that went on while we were detached are still in the set. */
		if (atomic_read(&set->count)) {
			tracepoint_synchronize_unregister();
			memset(set->keys.keys, 0, SET_SIZE * sizeof(*set->keys.keys));
			atomic_set(&set->count, 0);
		}
	}
	return 0;
}

/* No probe is running. */
void iotally_clones_exit(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sets); i++)
		iotally_keyset_free(&sets[i]->keys);
	kvfree(originals);
}
