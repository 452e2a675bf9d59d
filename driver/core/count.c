// SPDX-License-Identifier: GPL-2.0
/* What the macros of include/linux/iotally.h call. All of it runs in the I/O path. */

#include <linux/export.h>

#include "core/child.h"

DEFINE_PER_CPU(u64[IOTALLY_FIRST_WORD + IOTALLY_MAX_FIELDS], iotally_no_queue);
EXPORT_PER_CPU_SYMBOL_GPL(iotally_no_queue);

void __iotally_queue_add_shared(struct iotally_handle *handle, unsigned int queue,
				unsigned int word, u64 n)
{
	struct iotally_scope scope = iotally_fixed_scope(handle->device, IOTALLY_SCOPE_QUEUE, queue);

	if (!READ_ONCE(scope.store->used)) {
		WRITE_ONCE(scope.store->used, true);
		iotally_storage_ask(scope.dev);
	}
	atomic64_add(n, &scope.store->shared[word]);
}
EXPORT_SYMBOL_GPL(__iotally_queue_add_shared);

/* This CPU has no buckets yet. Use the shared one, and ask for them. */
static noinline void observe_shared(struct iotally_handle *handle, enum iotally_scope_type type,
				    unsigned int queue, size_t bucket)
{
	struct iotally_scope scope = iotally_fixed_scope(handle->device, type, queue);
	u64 __percpu *words = READ_ONCE(*scope.words);

	if (!READ_ONCE(scope.store->observed))
		WRITE_ONCE(scope.store->observed, true);
	if (atomic_inc_return(&iotally_shared_buckets(&scope)[bucket]) == IOTALLY_SPILL_AT) {
		WRITE_ONCE(scope.store->must_spill, true);
		iotally_storage_ask(scope.dev);
	}
	/* The worker writes this word from another CPU, so the exchange must be a real one. */
	if (words && this_cpu_read(*words) == IOTALLY_BUCKETS_NONE) {
		cmpxchg(this_cpu_ptr(words), IOTALLY_BUCKETS_NONE, IOTALLY_BUCKETS_WANTED);
		iotally_storage_ask(scope.dev);
	}
}

/* Only a queue can be without @words. */
static __always_inline void record(struct iotally_handle *handle, enum iotally_scope_type type,
				   unsigned int queue, u64 __percpu *words, size_t word,
				   size_t bucket, u64 value)
{
	unsigned long buckets = IOTALLY_BUCKETS_NONE;

	preempt_disable();
	if (likely(words)) {
		__iotally_word_add(words, word, value);
		buckets = this_cpu_read(*words);
	} else {
		__iotally_queue_add_shared(handle, queue, word, value);
	}
	if (likely(buckets > IOTALLY_BUCKETS_WANTED))
		local64_inc((local64_t *)buckets + bucket);
	else
		observe_shared(handle, type, queue, bucket);
	preempt_enable();
}

void __iotally_record(struct iotally_handle *handle, size_t word, size_t bucket, u64 value)
{
	u64 __percpu *words = READ_ONCE(handle->words);

	if (words)
		record(handle, IOTALLY_SCOPE_DEVICE, 0, words, word, bucket, value);
}
EXPORT_SYMBOL_GPL(__iotally_record);

void __iotally_queue_record(struct iotally_handle *handle, unsigned int queue, size_t word,
			    size_t bucket, u64 value)
{
	if (__iotally_has_queue(handle, queue))
		record(handle, IOTALLY_SCOPE_QUEUE, queue, __iotally_queue_words(handle, queue),
		       word, bucket, value);
}
EXPORT_SYMBOL_GPL(__iotally_queue_record);

void __iotally_set(struct iotally_handle *handle, enum iotally_scope_type type,
		   unsigned int queue, unsigned int word, u64 value)
{
	struct iotally_device *dev = READ_ONCE(handle->device);

	if (dev && (type == IOTALLY_SCOPE_DEVICE || queue < dev->config.nr_queues))
		atomic64_set(&iotally_fixed_scope(dev, type, queue).store->shared[word], value);
}
EXPORT_SYMBOL_GPL(__iotally_set);

void __iotally_set_absent(struct iotally_handle *handle, enum iotally_scope_type type,
			  unsigned int word)
{
	struct iotally_device *dev = READ_ONCE(handle->device);

	/* Test first, so that a repeated call writes no shared line. */
	if (dev && !test_bit(word, dev->absent[type]))
		set_bit(word, dev->absent[type]);
}
EXPORT_SYMBOL_GPL(__iotally_set_absent);

/* The next review of the child sees this. */
void __iotally_child_must_spill(struct iotally_child *child)
{
	WRITE_ONCE(iotally_keyed_of(child)->store.must_spill, true);
}
EXPORT_SYMBOL_GPL(__iotally_child_must_spill);
