// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up a scope's raw values. Every part only grows and is read in one
 * access, so each sum lies between its true values before and after.
 */

#include "core.h"

/* A queue that has gone keeps its place, so that the queues still add up to the device. */
unsigned int iotally_visible_queues(struct iotally_device *dev)
{
	unsigned int present, nr = dev->nr_queues;

	lockdep_assert_held(&dev->lock);
	present = dev->ops ? dev->ops->nr_queues(dev->handle) : nr;
	while (nr > present && !READ_ONCE(dev->scopes[IOTALLY_QUEUE_SCOPE(nr - 1)].used))
		nr--;
	return nr;
}

bool iotally_is_absent(const struct iotally_device *dev, const struct iotally_column *column)
{
	if (column->field.kind == IOTALLY_KIND_GAUGE && !dev->enabled)
		return true;
	return column->field.scope == IOTALLY_SCOPE_DEVICE &&
	       test_bit(column - dev->source->layout[IOTALLY_SCOPE_DEVICE].columns, dev->absent);
}

static void add_cpu(const struct iotally_layout *layout, const u64 *words,
		    struct iotally_values *values)
{
	unsigned long buckets = READ_ONCE(*words);
	unsigned int i;

	for (i = 0; i < layout->nr_columns; i++)
		values->words[i] += READ_ONCE(words[IOTALLY_FIRST_WORD + i]);
	if (!values->has_buckets || buckets <= IOTALLY_BUCKETS_WANTED)
		return;
	for (i = 0; i < layout->nr_buckets; i++)
		values->buckets[i] += local64_read((local64_t *)buckets + i);
}

void iotally_read_scope(struct iotally_device *dev, unsigned int index, u64 now,
			struct iotally_values *values)
{
	const struct iotally_layout *layout = iotally_layout(dev, index);
	const struct iotally_scope *scope = &dev->scopes[index];
	u64 __percpu *words = READ_ONCE(dev->words[index]);
	unsigned int i;
	int cpu;

	lockdep_assert_held(&dev->lock);
	for (i = 0; i < layout->nr_columns; i++)
		values->words[i] = atomic64_read(&scope->shared[i]);

	/* Most devices of a large host are idle: leave their buckets untouched. */
	values->has_buckets = READ_ONCE(scope->observed);
	for (i = 0; values->has_buckets && i < layout->nr_buckets; i++)
		values->buckets[i] = atomic64_read(&scope->shared[layout->nr_columns + i]);

	if (words) {
		for_each_possible_cpu(cpu)
			add_cpu(layout, per_cpu_ptr(words, cpu), values);
	}
	if (index == IOTALLY_DEVICE_SCOPE && dev->link) {
		for_each_possible_cpu(cpu)
			values->words[dev->link_word] += READ_ONCE(*per_cpu_ptr(dev->link, cpu));
	}
	if (dev->ops)
		dev->ops->sample(dev->handle, index, now, values->words);
}
