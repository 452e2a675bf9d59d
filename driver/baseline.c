// SPDX-License-Identifier: GPL-2.0
/* Reset: counters are never cleared; readers subtract what they held at the time. */

#include <linux/slab.h>
#include <linux/ktime.h>

#include "core.h"

/*
 * A scope's values without the zeros, which most buckets are. @present has a
 * bit for each word, and from FIRST_BUCKET on for each bucket.
 */
#define FIRST_BUCKET	IOTALLY_MAX_FIELDS

struct iotally_baseline {
	unsigned int nr_bits;
	unsigned long *present;
	u64 values[];
};

static u64 *value_at(struct iotally_values *values, unsigned int bit)
{
	return bit < FIRST_BUCKET ? &values->words[bit] : &values->buckets[bit - FIRST_BUCKET];
}

/* Sets *@result to NULL if all values are zero. */
static int pack(const struct iotally_layout *layout, struct iotally_values *values,
		struct iotally_baseline **result)
{
	unsigned int nr_bits = FIRST_BUCKET + (values->has_buckets ? layout->nr_buckets : 0);
	struct iotally_baseline *baseline;
	unsigned int bit, count = 0;

	for (bit = 0; bit < FIRST_BUCKET; bit++)
		if (bit >= layout->nr_columns ||
		    layout->columns[bit].field.kind == IOTALLY_KIND_GAUGE)
			values->words[bit] = 0;
	for (bit = 0; bit < nr_bits; bit++)
		count += !!*value_at(values, bit);
	*result = NULL;
	if (!count)
		return 0;

	baseline = iotally_zalloc(struct_size(baseline, values, count + BITS_TO_U64(nr_bits)),
				  NUMA_NO_NODE);
	if (!baseline)
		return -ENOMEM;
	baseline->nr_bits = nr_bits;
	baseline->present = (unsigned long *)&baseline->values[count];
	count = 0;
	for (bit = 0; bit < nr_bits; bit++) {
		if (!*value_at(values, bit))
			continue;
		__set_bit(bit, baseline->present);
		baseline->values[count++] = *value_at(values, bit);
	}
	*result = baseline;
	return 0;
}

/* Reset all scopes of the device or, for want of memory, none. */
int iotally_baseline_move(struct iotally_device *dev, struct iotally_values *scratch)
{
	unsigned int index, last = iotally_visible_queues(dev);
	u64 now = ktime_get_ns();
	int err = 0;

	for (index = 0; index <= last && !err; index++) {
		iotally_read_scope(dev, index, now, scratch);
		err = pack(iotally_layout(dev, index), scratch, &dev->scopes[index].next_baseline);
	}
	for (index = 0; index <= last; index++) {
		struct iotally_scope *scope = &dev->scopes[index];

		if (!err)
			swap(scope->baseline, scope->next_baseline);
		kvfree(scope->next_baseline);
		scope->next_baseline = NULL;
	}
	if (!err) {
		dev->resets++;
		dev->reset_ns = now;
	}
	return err;
}

static void add_multiple(const struct iotally_baseline *baseline, s64 factor,
			 struct iotally_values *values)
{
	unsigned int bit, count = 0;

	if (!baseline)
		return;
	for_each_set_bit(bit, baseline->present, baseline->nr_bits)
		*value_at(values, bit) += factor * baseline->values[count++];
}

void iotally_baseline_read(struct iotally_device *dev, unsigned int scope,
			   struct iotally_values *values)
{
	const struct iotally_baseline *baseline = dev->scopes[scope].baseline;

	lockdep_assert_held(&dev->lock);
	memset(values->words, 0, sizeof(values->words));
	values->has_buckets = baseline && baseline->nr_bits > FIRST_BUCKET;
	if (values->has_buckets)
		memset(values->buckets, 0, (baseline->nr_bits - FIRST_BUCKET) * sizeof(u64));
	add_multiple(baseline, 1, values);
}

/* @values were read under the same hold of the lock. */
void iotally_baseline_subtract(struct iotally_device *dev, unsigned int scope,
			       struct iotally_values *values)
{
	lockdep_assert_held(&dev->lock);
	add_multiple(dev->scopes[scope].baseline, -1, values);
}
