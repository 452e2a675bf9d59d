/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a scope's numbers are, and how that grows with use.
 *
 * A device starts with per-CPU words for its own scope. A worker supplies the
 * words of a queue, and each CPU's buckets, after their first use. Until then
 * updates go atomically to the scope's shared row, which readers always add in,
 * so nothing is lost. A keyed child has a shared row too, and what copies.c gives it.
 */
#ifndef IOTALLY_CORE_STORAGE_H
#define IOTALLY_CORE_STORAGE_H

#include "core/device.h"

/* A shared bucket has 32 bits. From this count on, a worker may move it to the spill. */
#define IOTALLY_SPILL_AT BIT(30)

/**
 * struct iotally_store - the part of a scope that is not per CPU
 * @shared: its words, followed by an atomic_t for each bucket
 * @spill: 64 more bits for each bucket, or NULL. Under the device's lock.
 * @baseline: the values at the last reset, or NULL if all were zero. The same.
 * @used: set once something was added to @shared. A keyed child counts its events instead.
 * @observed: set once something entered a histogram. The same.
 * @must_spill: a shared bucket is filling up
 */
struct iotally_store {
	atomic64_t *shared;
	u64 *spill;
	struct iotally_baseline *baseline;
	bool used;
	bool observed;
	bool must_spill;
};

/**
 * struct iotally_scope - refers to a device, a queue or a keyed child alike
 * @dev: the device
 * @type: the kind of scope
 * @layout: its columns
 * @store: its shared part
 * @words: where the address of its per-CPU words is; NULL for a keyed child
 * @queue: a queue's number
 * @child: a keyed child, or NULL
 */
struct iotally_scope {
	struct iotally_device *dev;
	enum iotally_scope_type type;
	const struct iotally_layout *layout;
	struct iotally_store *store;
	u64 __percpu **words;
	unsigned int queue;
	struct iotally_keyed *child;
};

/* The device itself, or one of its queues. */
static __always_inline struct iotally_scope
iotally_fixed_scope(struct iotally_device *dev, enum iotally_scope_type type, unsigned int queue)
{
	unsigned int index = type == IOTALLY_SCOPE_QUEUE ? 1 + queue : 0;

	return (struct iotally_scope){
		.dev = dev,
		.type = type,
		.layout = &dev->source->layout[type],
		.store = &dev->stores[index],
		.words = &dev->words[index],
		.queue = queue,
	};
}

static inline size_t iotally_shared_size(const struct iotally_layout *layout)
{
	return layout->nr_columns * sizeof(atomic64_t) +
	       ALIGN(layout->nr_buckets * sizeof(atomic_t), sizeof(u64));
}

static inline atomic_t *iotally_shared_buckets(const struct iotally_scope *scope)
{
	return (atomic_t *)(scope->store->shared + scope->layout->nr_columns);
}

/* The buckets that a CPU's @words lead to, or NULL. */
static inline local64_t *iotally_cpu_buckets(const u64 *words)
{
	unsigned long buckets = READ_ONCE(*words);

	return buckets > IOTALLY_BUCKETS_UNUSED ? (local64_t *)buckets : NULL;
}

/* Start the worker. Safe in the I/O path: unlike queue_work(), an irq_work takes no lock. */
static inline void iotally_storage_ask(struct iotally_device *dev)
{
	irq_work_queue(&dev->alloc_irq_work);
}

/* storage.c */
int iotally_storage_init(struct iotally_device *dev);
void iotally_storage_connect(struct iotally_device *dev);
void iotally_storage_disconnect(struct iotally_device *dev);
int iotally_storage_supply_queues(struct iotally_device *dev);
void iotally_storage_quiesce(struct iotally_device *dev);
void iotally_storage_free(struct iotally_device *dev);
int iotally_scope_supply_spill(const struct iotally_scope *scope);
bool iotally_scope_spill(const struct iotally_scope *scope);
void iotally_scope_free(const struct iotally_scope *scope);

#endif /* IOTALLY_CORE_STORAGE_H */
