// SPDX-License-Identifier: GPL-2.0

#include <linux/hash.h>
#include <linux/math.h>

#include "lib/alloc.h"
#include "lib/keyset.h"

/* @size is a multiple of the window. */
int iotally_keyset_init(struct iotally_keyset *set, unsigned int size)
{
	set->size = size;
	set->keys = iotally_zalloc(size * sizeof(*set->keys), NUMA_NO_NODE);
	return set->keys ? 0 : -ENOMEM;
}

void iotally_keyset_free(struct iotally_keyset *set)
{
	kvfree(set->keys);
	set->keys = NULL;
}

static unsigned int window_of(const struct iotally_keyset *set, const void *key)
{
	return reciprocal_scale(hash_ptr(key, 32), set->size / IOTALLY_KEYSET_WINDOW) *
	       IOTALLY_KEYSET_WINDOW;
}

int iotally_keyset_find(const struct iotally_keyset *set, const void *key)
{
	unsigned int first = window_of(set, key), i;
	const void **keys = set->keys + first;

	for (i = 0; i < IOTALLY_KEYSET_WINDOW; i++)
		if (READ_ONCE(keys[i]) == key)
			return first + i;
	return -1;
}

int iotally_keyset_add(struct iotally_keyset *set, const void *key)
{
	unsigned int first = window_of(set, key), i;
	const void **keys = set->keys + first;

	for (i = 0; i < IOTALLY_KEYSET_WINDOW; i++)
		if (!READ_ONCE(keys[i]) && !cmpxchg(&keys[i], NULL, key))
			return first + i;
	return -1;
}
