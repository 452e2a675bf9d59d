// SPDX-License-Identifier: GPL-2.0
/* Reset: counters are never cleared; readers subtract what they held at the time. */

#include <linux/ktime.h>

#include "core/reading.h"
#include "lib/alloc.h"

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

struct move {
	struct iotally_store *store;
	struct iotally_baseline *baseline;
};

/* Reset all scopes of the device or, for want of memory, none. */
int iotally_baseline_move(struct iotally_device *dev, u64 began, struct iotally_values *scratch)
{
	size_t most = 1UL + dev->nr_visible_queues + dev->nr_children;
	struct move *moves = iotally_zalloc(most * sizeof(*moves), NUMA_NO_NODE), *move = moves;
	struct iotally_scope scope;
	u64 now = ktime_get_ns();
	int err = 0;

	if (!moves)
		return -ENOMEM;
	iotally_for_each_scope(&scope, dev, IOTALLY_ALL_SCOPES) {
		iotally_read_scope(&scope, began, now, scratch);
		err = pack(scope.layout, scratch, &move->baseline);
		if (err)
			break;
		move++->store = scope.store;
		cond_resched();
	}
	while (move-- > moves) {
		if (!err)
			swap(move->store->baseline, move->baseline);
		kvfree(move->baseline);
	}
	kvfree(moves);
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

/* Add the baseline of @from to that of @to, which has the same layout. */
int iotally_baseline_add(const struct iotally_scope *to, const struct iotally_scope *from,
			 struct iotally_values *scratch)
{
	struct iotally_baseline *sum;
	int err;

	lockdep_assert_held(&to->dev->lock);
	if (!from->store->baseline)
		return 0;
	memset(scratch, 0, sizeof(*scratch));
	scratch->has_buckets = true;
	add_multiple(to->store->baseline, 1, scratch);
	add_multiple(from->store->baseline, 1, scratch);
	err = pack(to->layout, scratch, &sum);
	if (!err) {
		kvfree(to->store->baseline);
		to->store->baseline = sum;
	}
	return err;
}

void iotally_baseline_read(const struct iotally_scope *scope, struct iotally_values *values)
{
	const struct iotally_baseline *baseline = scope->store->baseline;

	lockdep_assert_held(&scope->dev->lock);
	memset(values->words, 0, sizeof(values->words));
	values->has_buckets = baseline && baseline->nr_bits > FIRST_BUCKET;
	if (values->has_buckets)
		memset(values->buckets, 0, (baseline->nr_bits - FIRST_BUCKET) * sizeof(u64));
	add_multiple(baseline, 1, values);
}

/* @values were read under the same hold of the lock. */
void iotally_baseline_subtract(const struct iotally_scope *scope, struct iotally_values *values)
{
	lockdep_assert_held(&scope->dev->lock);
	add_multiple(scope->store->baseline, -1, values);
}
