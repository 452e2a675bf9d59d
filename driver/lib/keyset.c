// SPDX-License-Identifier: GPL-2.0

#include "lib/alloc.h"
#include "lib/keyset.h"

/* @size is a multiple of the window. */
int iotally_keyset_init(struct iotally_keyset *set, unsigned int size)
{
	set->size = size;
	set->keys = iotally_zalloc(size * sizeof(*set->keys) +
				   size / IOTALLY_KEYSET_WINDOW * sizeof(*set->displaced),
				   NUMA_NO_NODE);
	if (!set->keys)
		return -ENOMEM;
	set->displaced = (atomic_t *)(set->keys + size);
	return 0;
}

void iotally_keyset_free(struct iotally_keyset *set)
{
	kvfree(set->keys);
	set->keys = NULL;
}

static bool claim(struct iotally_keyset *set, size_t index, const void *key)
{
	return !READ_ONCE(set->keys[index]) && !cmpxchg(&set->keys[index], NULL, key);
}

int iotally_keyset_add(struct iotally_keyset *set, const void *key)
{
	size_t home = iotally_keyset_home(set, key), index;

	if (claim(set, home, key))
		return home;
	iotally_for_each_in_window(index, home) {
		if (!claim(set, index, key))
			continue;
		if (index != home)
			atomic_inc(&set->displaced[home / IOTALLY_KEYSET_WINDOW]);
		return index;
	}
	return -1;
}
