// SPDX-License-Identifier: GPL-2.0
/*
 * Where a device's numbers are, and how that grows with use.
 *
 * A device starts with per-CPU words for its own scope. A queue's words, and
 * each CPU's buckets, are supplied by a worker after their first use. Until
 * then updates go atomically to the scope's shared set, which readers always
 * add in, so nothing is moved and nothing is lost.
 */

#include <linux/export.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core.h"

/* An idle device may cost this, of which a fixed part goes to its files and aliases. */
#define IDLE_BUDGET		(SZ_32K + SZ_1K * num_possible_cpus())
#define IDLE_OVERHEAD		(12 * SZ_1K)

#define RETRY_DELAY		HZ

static size_t words_size(const struct iotally_layout *layout)
{
	return (IOTALLY_FIRST_WORD + layout->nr_columns) * sizeof(u64);
}

static size_t shared_count(const struct iotally_layout *layout)
{
	return layout->nr_columns + layout->nr_buckets;
}

/* Safe in the I/O path: unlike queue_work(), an irq_work takes no lock. */
void iotally_storage_ask(struct iotally_device *dev)
{
	irq_work_queue(&dev->ask);
}

static void add_shared(struct iotally_device *dev, unsigned int index, unsigned int word, u64 n)
{
	struct iotally_scope *scope = &dev->scopes[index];

	if (!READ_ONCE(scope->used)) {
		WRITE_ONCE(scope->used, true);
		iotally_storage_ask(dev);
	}
	atomic64_add(n, &scope->shared[word]);
}

void __iotally_queue_add_shared(struct iotally_handle *handle, unsigned int queue,
				unsigned int word, u64 n)
{
	add_shared(handle->device, IOTALLY_QUEUE_SCOPE(queue), word, n);
}
EXPORT_SYMBOL_GPL(__iotally_queue_add_shared);

static noinline void observe_shared(struct iotally_device *dev, unsigned int index,
				    u64 __percpu *words, size_t bucket)
{
	struct iotally_scope *scope = &dev->scopes[index];

	if (!READ_ONCE(scope->observed))
		WRITE_ONCE(scope->observed, true);
	atomic64_inc(&scope->shared[iotally_layout(dev, index)->nr_columns + bucket]);

	/* The worker writes this word from another CPU, so the exchange must be a real one. */
	if (words && this_cpu_read(*words) == IOTALLY_BUCKETS_NONE) {
		cmpxchg(this_cpu_ptr(words), IOTALLY_BUCKETS_NONE, IOTALLY_BUCKETS_WANTED);
		iotally_storage_ask(dev);
	}
}

static __always_inline void record(struct iotally_handle *handle, unsigned int index,
				   u64 __percpu *words, size_t word, size_t bucket, u64 value)
{
	unsigned long buckets = IOTALLY_BUCKETS_NONE;

	preempt_disable();
	if (likely(words)) {
		__iotally_word_add(words, word, value);
		buckets = this_cpu_read(*words);
	} else {
		add_shared(handle->device, index, word, value);
	}
	if (likely(buckets > IOTALLY_BUCKETS_WANTED))
		local64_inc((local64_t *)buckets + bucket);
	else
		observe_shared(handle->device, index, words, bucket);
	preempt_enable();
}

void __iotally_record(struct iotally_handle *handle, size_t word, size_t bucket, u64 value)
{
	u64 __percpu *words = READ_ONCE(handle->words);

	if (words)
		record(handle, IOTALLY_DEVICE_SCOPE, words, word, bucket, value);
}
EXPORT_SYMBOL_GPL(__iotally_record);

void __iotally_queue_record(struct iotally_handle *handle, unsigned int queue, size_t word,
			    size_t bucket, u64 value)
{
	if (__iotally_has_queue(handle, queue))
		record(handle, IOTALLY_QUEUE_SCOPE(queue), __iotally_queue_words(handle, queue),
		       word, bucket, value);
}
EXPORT_SYMBOL_GPL(__iotally_queue_record);

/* The worker and the PMU can both be here. */
static bool supply_words(struct iotally_device *dev, unsigned int index)
{
	u64 __percpu *words;

	if (READ_ONCE(dev->words[index]))
		return true;
	words = iotally_alloc_percpu(words_size(iotally_layout(dev, index)));
	if (words && cmpxchg(&dev->words[index], NULL, words))
		free_percpu(words);
	return words;
}

static bool supply_buckets(struct iotally_device *dev, unsigned int index)
{
	size_t size = iotally_layout(dev, index)->nr_buckets * sizeof(local64_t);
	u64 __percpu *words = READ_ONCE(dev->words[index]);
	int cpu;

	if (!words)
		return true;
	for_each_possible_cpu(cpu) {
		u64 *slot = per_cpu_ptr(words, cpu);
		void *buckets;

		if (READ_ONCE(*slot) != IOTALLY_BUCKETS_WANTED)
			continue;
		buckets = iotally_zalloc(size, cpu_to_node(cpu));
		if (!buckets)
			return false;
		/* Its users depend on the address, and must find it zeroed. */
		smp_store_release(slot, (unsigned long)buckets);
	}
	return true;
}

/* A shared word cannot tell a perf event which CPU's share it holds. */
int iotally_storage_supply_queues(struct iotally_device *dev)
{
	unsigned int queue;

	for (queue = 0; queue < dev->nr_queues; queue++)
		if (!supply_words(dev, IOTALLY_QUEUE_SCOPE(queue)))
			return -ENOMEM;
	return 0;
}

static void grow(struct work_struct *work)
{
	struct iotally_device *dev = container_of(work, struct iotally_device, grow.work);
	unsigned int index;
	bool done = true;

	for (index = 0; index <= dev->nr_queues; index++) {
		if (READ_ONCE(dev->scopes[index].used))
			done &= supply_words(dev, index);
		if (READ_ONCE(dev->scopes[index].observed))
			done &= supply_buckets(dev, index);
	}
	if (dev->ops) {
		mutex_lock(&dev->lock);
		if (dev->published)
			done &= dev->ops->grow(dev->handle);
		mutex_unlock(&dev->lock);
	}
	if (!done)
		queue_delayed_work(system_unbound_wq, &dev->grow, RETRY_DELAY);
}

static void wake_worker(struct irq_work *work)
{
	struct iotally_device *dev = container_of(work, struct iotally_device, ask);

	queue_delayed_work(system_unbound_wq, &dev->grow, 0);
}

static int check_budget(const struct iotally_device *dev)
{
	const struct iotally_layout *own = iotally_layout(dev, IOTALLY_DEVICE_SCOPE);
	const struct iotally_layout *queue = iotally_layout(dev, IOTALLY_QUEUE_SCOPE(0));
	size_t per_queue = shared_count(queue) * sizeof(u64) + sizeof(*dev->scopes) + sizeof(void *);
	size_t fixed = IDLE_OVERHEAD + shared_count(own) * sizeof(u64) +
		       words_size(own) * num_possible_cpus();
	size_t most = min_t(size_t, (IDLE_BUDGET - fixed) / per_queue, IOTALLY_MAX_QUEUES);

	/* A disk is counted whatever its shape. */
	if (dev->ops || dev->nr_queues <= most)
		return 0;
	pr_err("cannot register %*pE: %u queues are too many; with this table %zu fit\n",
	       (int)strlen(dev->name), dev->name, dev->nr_queues, most);
	return -E2BIG;
}

/* After a failure too, iotally_storage_quiesce() and iotally_storage_free() are owed. */
int iotally_storage_init(struct iotally_device *dev)
{
	size_t own = shared_count(iotally_layout(dev, IOTALLY_DEVICE_SCOPE));
	size_t per_queue = shared_count(iotally_layout(dev, IOTALLY_QUEUE_SCOPE(0)));
	size_t nr_scopes = dev->nr_queues + 1UL;
	unsigned int queue;
	atomic64_t *shared;
	int err;

	/* On PREEMPT_RT any other kind waits for a thread, which parks with its CPU. */
	dev->ask = IRQ_WORK_INIT_HARD(wake_worker);
	INIT_DELAYED_WORK(&dev->grow, grow);
	err = check_budget(dev);
	if (err)
		return err;

	/* One allocation: the scopes, their words' addresses, and the queues' shared sets. */
	dev->scopes = iotally_zalloc(nr_scopes * (sizeof(*dev->scopes) + sizeof(*dev->words)) +
				     dev->nr_queues * per_queue * sizeof(*shared), NUMA_NO_NODE);
	if (!dev->scopes)
		return -ENOMEM;
	dev->words = (void *)(dev->scopes + nr_scopes);
	dev->handle->queue_words = dev->words + IOTALLY_QUEUE_SCOPE(0);
	shared = (void *)(dev->words + nr_scopes);
	for (queue = 0; queue < dev->nr_queues; queue++)
		dev->scopes[IOTALLY_QUEUE_SCOPE(queue)].shared = shared + queue * per_queue;

	shared = iotally_zalloc(own * sizeof(*shared), NUMA_NO_NODE);
	dev->scopes[IOTALLY_DEVICE_SCOPE].shared = shared;
	return shared && supply_words(dev, IOTALLY_DEVICE_SCOPE) ? 0 : -ENOMEM;
}

/* Let the macros count. */
void iotally_storage_connect(struct iotally_device *dev)
{
	struct iotally_handle *handle = dev->handle;

	WRITE_ONCE(handle->nr_queues, dev->nr_queues);
	WRITE_ONCE(handle->words, dev->words[IOTALLY_DEVICE_SCOPE]);
}

/* Macros that have begun may still finish. */
void iotally_storage_disconnect(struct iotally_device *dev)
{
	WRITE_ONCE(dev->handle->nr_queues, 0);
	WRITE_ONCE(dev->handle->words, NULL);
}

void iotally_storage_quiesce(struct iotally_device *dev)
{
	irq_work_sync(&dev->ask);
	cancel_delayed_work_sync(&dev->grow);
}

void iotally_storage_free(struct iotally_device *dev)
{
	unsigned int index;
	int cpu;

	if (!dev->scopes)
		return;
	for (index = 0; index <= dev->nr_queues; index++) {
		kvfree(dev->scopes[index].baseline);
		if (!dev->words[index])
			continue;
		for_each_possible_cpu(cpu) {
			unsigned long buckets = *per_cpu_ptr(dev->words[index], cpu);

			if (buckets > IOTALLY_BUCKETS_WANTED)
				kvfree((void *)buckets);
		}
		free_percpu(dev->words[index]);
	}
	kvfree(dev->scopes[IOTALLY_DEVICE_SCOPE].shared);
	kvfree(dev->scopes);
}
