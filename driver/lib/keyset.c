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

int iotally_keyset_find(const struct iotally_keyset *set, const void *key)
{
	size_t home = iotally_keyset_home(set, key), window = home / IOTALLY_KEYSET_WINDOW, slot;

	if (READ_ONCE(set->keys[home]) == key)
		return home;
	if (!atomic_read(&set->displaced[window]))
		return -1;
	for (slot = window * IOTALLY_KEYSET_WINDOW; slot / IOTALLY_KEYSET_WINDOW == window; slot++)
		if (READ_ONCE(set->keys[slot]) == key)
			return slot;
	return -1;
}

static bool claim(struct iotally_keyset *set, size_t slot, const void *key)
{
	return !READ_ONCE(set->keys[slot]) && !cmpxchg(&set->keys[slot], NULL, key);
}

int iotally_keyset_add(struct iotally_keyset *set, const void *key)
{
	size_t home = iotally_keyset_home(set, key), window = home / IOTALLY_KEYSET_WINDOW, slot;

	if (claim(set, home, key))
		return home;
	for (slot = window * IOTALLY_KEYSET_WINDOW; slot / IOTALLY_KEYSET_WINDOW == window; slot++) {
		if (!claim(set, slot, key))
			continue;
		if (slot != home)
			atomic_inc(&set->displaced[window]);
		return slot;
	}
	return -1;
}

void iotally_keyset_remove(struct iotally_keyset *set, unsigned int slot)
{
	if (slot != iotally_keyset_home(set, set->keys[slot]))
		atomic_dec(&set->displaced[slot / IOTALLY_KEYSET_WINDOW]);
	iotally_keyset_remove_at_home(set, slot);
}
