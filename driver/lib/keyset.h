/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of addresses, of fixed size and without locks. A key goes to its home
 * index, or else is displaced to another of the same window, which bounds
 * every operation. Operations on the same key must not overlap.
 */
#ifndef IOTALLY_KEYSET_H
#define IOTALLY_KEYSET_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/math.h>

/* Two cache lines. With a tenth of the set in use, one key in 10^11 finds no room. */
#define IOTALLY_KEYSET_WINDOW 16

/* A window is searched only while its count of @displaced keys is not 0. */
struct iotally_keyset {
	const void **keys;
	atomic_t *displaced;
	unsigned int size;
};

int iotally_keyset_init(struct iotally_keyset *set, unsigned int size);
void iotally_keyset_free(struct iotally_keyset *set);

/* The key's index, or -1. */
int iotally_keyset_add(struct iotally_keyset *set, const void *key);

#define iotally_for_each_in_window(index, home)					\
	for (index = round_down(home, IOTALLY_KEYSET_WINDOW);			\
	     index / IOTALLY_KEYSET_WINDOW == (home) / IOTALLY_KEYSET_WINDOW; index++)

static __always_inline size_t iotally_keyset_home(const struct iotally_keyset *set, const void *key)
{
	return reciprocal_scale(hash_ptr(key, 32), set->size);
}

/* The key's index, or -1. */
static __always_inline long iotally_keyset_find(const struct iotally_keyset *set, const void *key)
{
	size_t home = iotally_keyset_home(set, key), index;

	if (likely(READ_ONCE(set->keys[home]) == key))
		return home;
	if (likely(!atomic_read(&set->displaced[home / IOTALLY_KEYSET_WINDOW])))
		return -1;
	iotally_for_each_in_window(index, home)
		if (READ_ONCE(set->keys[index]) == key)
			return index;
	return -1;
}

/* After true, @key is at its @home and nowhere else. After false, nothing has changed. */
static __always_inline bool iotally_keyset_add_at_home(struct iotally_keyset *set, size_t home,
						       const void *key)
{
	const void *none = NULL;

	return !atomic_read(&set->displaced[home / IOTALLY_KEYSET_WINDOW]) &&
	       try_cmpxchg(&set->keys[home], &none, key);
}

static __always_inline void iotally_keyset_remove(struct iotally_keyset *set, size_t index)
{
	atomic_t *displaced = &set->displaced[index / IOTALLY_KEYSET_WINDOW];

	if (unlikely(atomic_read(displaced)) && index != iotally_keyset_home(set, set->keys[index]))
		atomic_dec(displaced);
	/* What the caller keeps under this index is its next owner's from here. */
	smp_store_release(&set->keys[index], NULL);
}

#endif /* IOTALLY_KEYSET_H */
