/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of addresses, of fixed size and without locks. A key goes to its home
 * slot, or else is displaced to another slot of the same window, which bounds
 * every operation. Operations on the same key must not overlap.
 */
#ifndef IOTALLY_KEYSET_H
#define IOTALLY_KEYSET_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/math.h>

/* Two cache lines. With a tenth of all slots in use, one key in 10^11 finds no room. */
#define IOTALLY_KEYSET_WINDOW 16

/* A window is searched only while its count of @displaced keys is not 0. */
struct iotally_keyset {
	const void **keys;
	atomic_t *displaced;
	unsigned int size;
};

int iotally_keyset_init(struct iotally_keyset *set, unsigned int size);
void iotally_keyset_free(struct iotally_keyset *set);

/* These return the key's slot, or -1. */
int iotally_keyset_find(const struct iotally_keyset *set, const void *key);
int iotally_keyset_add(struct iotally_keyset *set, const void *key);

void iotally_keyset_remove(struct iotally_keyset *set, unsigned int slot);

static __always_inline size_t iotally_keyset_home(const struct iotally_keyset *set, const void *key)
{
	return reciprocal_scale(hash_ptr(key, 32), set->size);
}

/* After true, @key is at its @home and nowhere else. After false, nothing has changed. */
static __always_inline bool iotally_keyset_add_at_home(struct iotally_keyset *set, size_t home,
						       const void *key)
{
	const void *none = NULL;

	return !atomic_read(&set->displaced[home / IOTALLY_KEYSET_WINDOW]) &&
	       try_cmpxchg(&set->keys[home], &none, key);
}

static __always_inline void iotally_keyset_remove_at_home(struct iotally_keyset *set, size_t home)
{
	/* What the caller keeps beside the slot is its next owner's from here. */
	smp_store_release(&set->keys[home], NULL);
}

#endif /* IOTALLY_KEYSET_H */
