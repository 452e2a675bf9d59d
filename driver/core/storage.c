// SPDX-License-Identifier: GPL-2.0
/* Allocates and frees the storage of scopes. */

#include <linux/mm.h>
#include <linux/sizes.h>

#include "core/reading.h"
#include "lib/alloc.h"
#include "lib/log.h"

/* An idle device may cost this, of which a fixed part goes to its files and aliases. */
#define IDLE_BUDGET		(SZ_32K + SZ_1K * num_possible_cpus())
#define IDLE_OVERHEAD		(12 * SZ_1K)

#define RETRY_DELAY		HZ

static size_t words_size(const struct iotally_layout *layout)
{
	return (IOTALLY_FIRST_WORD + layout->nr_columns) * sizeof(u64);
}

static size_t buckets_size(const struct iotally_layout *layout)
{
	return layout->nr_buckets * sizeof(u64);
}

/* The worker and the PMU can both be here. */
static bool supply_words(const struct iotally_scope *scope)
{
	u64 __percpu *words;
	int cpu;

	if (READ_ONCE(*scope->words))
		return true;
	words = iotally_alloc_percpu(words_size(scope->layout));
	if (words && !scope->layout->nr_buckets) {
		for_each_possible_cpu(cpu)
			*per_cpu_ptr(words, cpu) = IOTALLY_BUCKETS_UNUSED;
	}
	if (!words || cmpxchg(scope->words, NULL, words))
		free_percpu(words);
	return words;
}

static bool supply_buckets(const struct iotally_scope *scope)
{
	u64 __percpu *words = READ_ONCE(*scope->words);
	int cpu;

	if (!words)
		return true;
	for_each_possible_cpu(cpu) {
		u64 *first = per_cpu_ptr(words, cpu);
		void *buckets;

		if (READ_ONCE(*first) != IOTALLY_BUCKETS_WANTED)
			continue;
		buckets = iotally_zalloc_tight(buckets_size(scope->layout), cpu_to_node(cpu));
		if (!buckets)
			return false;
		/* Its users depend on the address, and must find it zeroed. */
		smp_store_release(first, (unsigned long)buckets);
	}
	return true;
}

int iotally_scope_supply_spill(const struct iotally_scope *scope)
{
	struct iotally_store *store = scope->store;

	lockdep_assert_held(&scope->dev->lock);
	if (!store->spill)
		store->spill = iotally_zalloc(buckets_size(scope->layout), NUMA_NO_NODE);
	return store->spill ? 0 : -ENOMEM;
}

/* Readers hold the device's lock too, so they see each count in one place. */
bool iotally_scope_spill(const struct iotally_scope *scope)
{
	atomic_t *buckets = iotally_shared_buckets(scope);
	unsigned int i;

	if (!READ_ONCE(scope->store->must_spill))
		return true;
	if (iotally_scope_supply_spill(scope))
		return false;
	WRITE_ONCE(scope->store->must_spill, false);
	for (i = 0; i < scope->layout->nr_buckets; i++)
		scope->store->spill[i] += (u32)atomic_xchg(&buckets[i], 0);
	return true;
}

/* A shared word cannot tell a perf event which CPU's share it holds. */
int iotally_storage_supply_queues(struct iotally_device *dev)
{
	unsigned int queue;

	for (queue = 0; queue < dev->config.nr_queues; queue++) {
		struct iotally_scope scope = iotally_fixed_scope(dev, IOTALLY_SCOPE_QUEUE, queue);

		if (!supply_words(&scope))
			return -ENOMEM;
	}
	return 0;
}

/* Returns false to be tried again. */
static bool supply(const struct iotally_scope *scope)
{
	bool done = !READ_ONCE(scope->store->used) || supply_words(scope);

	done &= supply_buckets(scope);
	return iotally_scope_spill(scope) && done;
}

static void supply_device(struct work_struct *work)
{
	struct iotally_device *dev = container_of(work, struct iotally_device, alloc_work.work);
	const struct iotally_ops *ops = dev->config.ops;
	struct iotally_scope scope;
	bool done = true;

	if (!iotally_device_lock(dev))
		return;
	iotally_for_each_scope(&scope, dev, IOTALLY_FIXED_SCOPES)
		done &= supply(&scope);
	if (ops->grow)
		done &= ops->grow(dev->handle);
	mutex_unlock(&dev->lock);
	if (!done)
		queue_delayed_work(system_unbound_wq, &dev->alloc_work, RETRY_DELAY);
}

static void wake_worker(struct irq_work *work)
{
	struct iotally_device *dev = container_of(work, struct iotally_device, alloc_irq_work);

	queue_delayed_work(system_unbound_wq, &dev->alloc_work, 0);
}

static int check_idle_size(const struct iotally_device *dev)
{
	const struct iotally_layout *own = &dev->source->layout[IOTALLY_SCOPE_DEVICE];
	size_t per_queue = iotally_shared_size(&dev->source->layout[IOTALLY_SCOPE_QUEUE]) +
			   sizeof(*dev->stores) + sizeof(void *);
	size_t fixed = IDLE_OVERHEAD + iotally_shared_size(own) +
		       words_size(own) * num_possible_cpus();
	size_t most = min_t(size_t, (IDLE_BUDGET - fixed) / per_queue, IOTALLY_MAX_QUEUES);

	if (dev->traits.any_size)
		most = IOTALLY_MAX_QUEUES;
	if (dev->config.nr_queues <= most)
		return 0;
	pr_err("cannot register %*pE: %u queues are too many; with this table %zu fit\n",
	       (int)strlen(dev->name), dev->name, dev->config.nr_queues, most);
	return -E2BIG;
}

/* After a failure too, iotally_storage_quiesce() and iotally_storage_free() are owed. */
int iotally_storage_init(struct iotally_device *dev)
{
	size_t per_queue = iotally_shared_size(&dev->source->layout[IOTALLY_SCOPE_QUEUE]);
	unsigned int queue, nr_queues = dev->config.nr_queues;
	size_t nr_scopes = nr_queues + 1UL;
	struct iotally_scope own;
	void *shared;
	int err;

	/* On PREEMPT_RT any other kind waits for a thread, which parks with its CPU. */
	dev->alloc_irq_work = IRQ_WORK_INIT_HARD(wake_worker);
	INIT_DELAYED_WORK(&dev->alloc_work, supply_device);
	err = check_idle_size(dev);
	if (err)
		return err;

	/* One allocation: the stores, their words' addresses, and the queues' shared rows. */
	dev->stores = iotally_zalloc(nr_scopes * (sizeof(*dev->stores) + sizeof(*dev->words)) +
				     nr_queues * per_queue, NUMA_NO_NODE);
	if (!dev->stores)
		return -ENOMEM;
	dev->words = (void *)(dev->stores + nr_scopes);
	dev->handle->queue_words = iotally_fixed_scope(dev, IOTALLY_SCOPE_QUEUE, 0).words;
	shared = dev->words + nr_scopes;
	for (queue = 0; queue < nr_queues; queue++, shared += per_queue)
		iotally_fixed_scope(dev, IOTALLY_SCOPE_QUEUE, queue).store->shared = shared;

	own = iotally_fixed_scope(dev, IOTALLY_SCOPE_DEVICE, 0);
	own.store->shared = iotally_zalloc_tight(iotally_shared_size(own.layout), NUMA_NO_NODE);
	return own.store->shared && supply_words(&own) ? 0 : -ENOMEM;
}

/* Let the macros count. */
void iotally_storage_connect(struct iotally_device *dev)
{
	WRITE_ONCE(dev->handle->nr_queues, dev->config.nr_queues);
	WRITE_ONCE(dev->handle->words, dev->words[0]);
}

/* Macros that have begun may still finish. */
void iotally_storage_disconnect(struct iotally_device *dev)
{
	WRITE_ONCE(dev->handle->nr_queues, 0);
	WRITE_ONCE(dev->handle->words, NULL);
}

void iotally_storage_quiesce(struct iotally_device *dev)
{
	irq_work_sync(&dev->alloc_irq_work);
	cancel_delayed_work_sync(&dev->alloc_work);
}

/* Free all but the shared row, which is part of another allocation. This does not sleep. */
void iotally_scope_free(const struct iotally_scope *scope)
{
	int cpu;

	kvfree(scope->store->baseline);
	kvfree(scope->store->spill);
	if (scope->child) {
		iotally_copies_free(scope->child);
	} else if (*scope->words) {
		for_each_possible_cpu(cpu)
			kvfree(iotally_cpu_buckets(per_cpu_ptr(*scope->words, cpu)));
		free_percpu(*scope->words);
	}
}

void iotally_storage_free(struct iotally_device *dev)
{
	struct iotally_scope scope;
	unsigned int queue;

	if (!dev->stores)
		return;
	for (queue = 0; queue < dev->config.nr_queues; queue++) {
		scope = iotally_fixed_scope(dev, IOTALLY_SCOPE_QUEUE, queue);
		iotally_scope_free(&scope);
	}
	scope = iotally_fixed_scope(dev, IOTALLY_SCOPE_DEVICE, 0);
	iotally_scope_free(&scope);
	kvfree(scope.store->shared);
	kvfree(dev->stores);
}
