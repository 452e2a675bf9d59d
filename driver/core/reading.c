// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up a scope's raw values. Every part only grows and is read in one
 * access, so each sum lies between its true values before and after.
 */

#include "core/reading.h"

/* A queue that has gone keeps its place, so that the queues still add up to the device. */
unsigned int iotally_visible_queues(struct iotally_device *dev)
{
	const struct iotally_ops *ops = dev->config.ops;
	unsigned int present, nr = dev->config.nr_queues;

	lockdep_assert_held(&dev->lock);
	present = ops->nr_queues ? ops->nr_queues(dev->handle) : nr;
	while (nr > present &&
	       !READ_ONCE(iotally_fixed_scope(dev, IOTALLY_SCOPE_QUEUE, nr - 1).store->used))
		nr--;
	return nr;
}

/* Move @scope to the first of its kind, or to the next. Returns false if there is none. */
static bool step(struct iotally_scope *scope, struct iotally_device *dev,
		 enum iotally_scope_type type, bool first)
{
	struct iotally_keyed *keyed;

	if (!iotally_is_keyed(type)) {
		unsigned int queue = first ? 0 : scope->queue + 1;

		if (queue >= (type == IOTALLY_SCOPE_QUEUE ? dev->nr_visible_queues : 1))
			return false;
		*scope = iotally_fixed_scope(dev, type, queue);
		return true;
	}
	keyed = first ? NULL : scope->child;
	keyed = list_prepare_entry(keyed, &dev->children[type], node);
	list_for_each_entry_continue(keyed, &dev->children[type], node) {
		if (keyed->role == IOTALLY_ROLE_MEMBER || READ_ONCE(keyed->store.used)) {
			*scope = keyed->scope;
			return true;
		}
	}
	return false;
}

bool iotally_next_scope(struct iotally_scope *scope, struct iotally_device *dev,
			unsigned long types)
{
	unsigned int type = scope->dev ? scope->type + 1 : 0;

	lockdep_assert_held(&dev->lock);
	if (scope->dev && step(scope, dev, scope->type, false))
		return true;
	for_each_set_bit_from(type, &types, IOTALLY_NR_SCOPES)
		if (step(scope, dev, type, true))
			return true;
	return false;
}

bool iotally_is_absent(const struct iotally_device *dev, const struct iotally_column *column)
{
	enum iotally_scope_type type = column->field.scope;

	if (column->field.kind == IOTALLY_KIND_GAUGE && !dev->enabled)
		return true;
	return test_bit(column - dev->source->layout[type].columns, dev->absent[type]);
}

void iotally_identify(const struct iotally_scope *scope, struct iotally_identity *identity)
{
	identity->id = 0;
	identity->removed = false;
	scope->child->ops->identify(scope->child, identity);
}

static void add_cpu(const struct iotally_layout *layout, const u64 *words,
		    struct iotally_values *values)
{
	local64_t *buckets = iotally_cpu_buckets(words);
	unsigned int i;

	for (i = 0; i < layout->nr_columns; i++)
		values->words[i] += READ_ONCE(words[IOTALLY_FIRST_WORD + i]);
	if (!values->has_buckets || !buckets)
		return;
	for (i = 0; i < layout->nr_buckets; i++)
		values->buckets[i] += local64_read(&buckets[i]);
}

/* What the macros have counted. The device need not be published. */
void iotally_read_counts(const struct iotally_scope *scope, struct iotally_values *values)
{
	const struct iotally_layout *layout = scope->layout;
	const struct iotally_store *store = scope->store;
	const atomic_t *buckets = iotally_shared_buckets(scope);
	u64 __percpu *words = READ_ONCE(*scope->words);
	unsigned int i;
	int cpu;

	lockdep_assert_held(&scope->dev->lock);
	for (i = 0; i < layout->nr_columns; i++)
		values->words[i] = atomic64_read(&store->shared[i]);

	/* Most devices of a large host are idle: leave their buckets untouched. */
	values->has_buckets = READ_ONCE(store->observed);
	for (i = 0; values->has_buckets && i < layout->nr_buckets; i++)
		values->buckets[i] = (u32)atomic_read(&buckets[i]);
	for (i = 0; values->has_buckets && store->spill && i < layout->nr_buckets; i++)
		values->buckets[i] += store->spill[i];

	if (words) {
		for_each_possible_cpu(cpu)
			add_cpu(layout, per_cpu_ptr(words, cpu), values);
	}
}

static void add_link_and_mirrors(const struct iotally_scope *scope, struct iotally_values *values)
{
	const struct iotally_column *columns = scope->layout->columns;
	const struct iotally_device *dev = scope->dev;
	unsigned int i, original;
	int cpu;

	if (dev->link) {
		for_each_possible_cpu(cpu)
			values->words[dev->link_word] += READ_ONCE(*per_cpu_ptr(dev->link, cpu));
	}
	for (i = 0; i < scope->layout->nr_columns; i++) {
		original = iotally_original_word(dev, i);
		if (original == i)
			continue;
		values->words[i] = values->words[original];
		if (values->has_buckets)
			memcpy(values->buckets + columns[i].first_bucket,
			       values->buckets + columns[original].first_bucket,
			       columns[i].nr_buckets * sizeof(u64));
	}
}

/* @began and @now are those of &struct iotally_sample. */
void iotally_read_scope(const struct iotally_scope *scope, u64 began, u64 now,
			struct iotally_values *values)
{
	struct iotally_sample sample = { scope->type, scope->queue, now, began, values->words };
	struct iotally_device *dev = scope->dev;

	iotally_read_counts(scope, values);
	if (scope->type == IOTALLY_SCOPE_DEVICE)
		add_link_and_mirrors(scope, values);
	if (!scope->child && dev->config.ops->sample)
		dev->config.ops->sample(dev->handle, &sample);
}
