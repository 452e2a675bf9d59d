// SPDX-License-Identifier: GPL-2.0
/* Sorted arrays of values. */
#include <stdlib.h>

#include "lib/model/model.h"

size_t iot_values_seek(const struct iot_values *values, uint64_t key)
{
	size_t low = 0, high = values->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (values->entries[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int iot_values_append(struct iot_values *values, struct iot_entry entry)
{
	struct iot_entry *entries = iot_grow(values->entries, values->count, sizeof(entry));

	if (!entries)
		return -1;
	values->entries = entries;
	entries[values->count++] = entry;
	return 0;
}

static int compare_keys(const void *left, const void *right)
{
	const struct iot_entry *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

void iot_values_sort(struct iot_values *values)
{
	if (values->count)
		qsort(values->entries, values->count, sizeof(*values->entries), compare_keys);
}
