/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Per-device statistics for drivers. docs/drivers.md has a worked example.
 *
 * Unless CONFIG_IOTALLY is reachable, everything here checks its arguments
 * and compiles to nothing.
 */
#ifndef _LINUX_IOTALLY_H
#define _LINUX_IOTALLY_H

#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/lockdep.h>
#include <linux/percpu.h>
#include <linux/types.h>
#include <asm/local64.h>
#include <uapi/linux/iotally.h>

/* Limits of a registration. Fields and buckets are per scope; lengths omit the NUL. */
#define IOTALLY_MAX_FIELDS	64
#define IOTALLY_MAX_BUCKETS	1984
#define IOTALLY_MAX_QUEUES	32768
#define IOTALLY_MAX_NAME	63
#define IOTALLY_MAX_HELP	255

#define IOTALLY_LATENCY_BUCKETS	(IOTALLY_LATENCY_LAST - IOTALLY_LATENCY_FIRST + 1)
#define IOTALLY_LOG2_BUCKETS	(IOTALLY_LOG2_LAST - IOTALLY_LOG2_FIRST + 1)

enum iotally_scope_type {
	IOTALLY_SCOPE_DEVICE,
	IOTALLY_SCOPE_QUEUE,
	IOTALLY_NR_SCOPES
};

enum iotally_kind {
	IOTALLY_KIND_COUNTER,
	IOTALLY_KIND_LATENCY,
	IOTALLY_KIND_LOG2,
	IOTALLY_KIND_GAUGE,	/* for the built-in source only */
	IOTALLY_NR_KINDS
};

enum iotally_unit {
	IOTALLY_UNIT_COUNT,
	IOTALLY_UNIT_BYTES,
	IOTALLY_UNIT_NS,
	IOTALLY_NR_UNITS
};

/* The field is no event of the PMU. */
#define IOTALLY_NO_EVENT	BIT(0)
/* The field has no total over devices. Only those of the built-in source have one. */
#define IOTALLY_NO_TOTAL	BIT(1)

struct iotally_field {
	const char *name;
	const char *help;
	u8 scope;
	u8 kind;
	u8 unit;
	u8 flags;
};

struct iotally_table {
	const char *name;
	const struct iotally_field *fields;
	unsigned int nr_fields;
};

/**
 * IOTALLY_SOURCE() - declare a driver's statistics
 * @source: the source's name, which scopes the names of its fields
 * @rows: a macro that applies its argument to each row of the table
 *
 * A row is ``X(scope, kind, name, unit, "help")``, with %IOTALLY_NO_EVENT as
 * an optional last column. The scope is DEVICE or QUEUE. The kind is COUNTER,
 * or one of the histograms LATENCY (in nanoseconds) and LOG2. The unit is
 * COUNT, BYTES or NS. Names match ``[a-z][a-z0-9_]*``.
 *
 * This defines ``struct <source>_stats``, to embed in each device, and the
 * static ``<source>_source``, to pass to iotally_register(). It may stand in
 * a header.
 */
#define IOTALLY_SOURCE(source, rows)						\
	static const struct iotally_field source##_fields[] __maybe_unused = {	\
		rows(__IOTALLY_FIELD)						\
	};									\
	static const struct source##_table {					\
		struct iotally_table table;					\
	} source##_source __maybe_unused = {					\
		{ #source, source##_fields, ARRAY_SIZE(source##_fields) }	\
	};									\
	struct source##_stats {							\
		struct iotally_handle handle;					\
		struct {							\
			const struct source##_table *table;			\
			struct { rows(__IOTALLY_DEVICE_WORD) } device;		\
			struct { rows(__IOTALLY_QUEUE_WORD) } queue;		\
			struct { rows(__IOTALLY_DEVICE_BINS) } device_bins;	\
			struct { rows(__IOTALLY_QUEUE_BINS) } queue_bins;	\
		} *layout[0];							\
	}

/**
 * iotally_register() - publish a device and start counting
 * @stats: the device's ``struct <source>_stats``, which must not move afterwards
 * @source: ``&<source>_source``. It is copied.
 * @name: the device's name, unique among all of iotally's. It is copied.
 * @nr_queues: the most queues that the device can have, or 0
 *
 * After a failure, which is logged, the counting macros and
 * iotally_unregister() do nothing, so the driver can carry on. The same holds
 * for a zeroed @stats before this call. No macro may run during it.
 *
 * Context: Process context. May sleep.
 * Return: 0; -EINVAL for a bad table or name; -EEXIST if the device's name is
 * taken, or the source's by a different table; -E2BIG past a limit; -ENOMEM.
 */
#define iotally_register(stats, source, name, nr_queues)			\
	__iotally_register(&(stats)->handle, __iotally_table(stats, source), name, nr_queues)

/**
 * devm_iotally_register() - iotally_register(), undone when @dev is unbound
 * @dev: the device that the driver is bound to
 * @stats: as for iotally_register(). It must outlive the binding, as memory
 *	from an earlier devm_kzalloc() does.
 * @source: as for iotally_register()
 * @name: as for iotally_register()
 * @nr_queues: as for iotally_register()
 *
 * Context: Process context. May sleep.
 * Return: as iotally_register().
 */
#define devm_iotally_register(dev, stats, source, name, nr_queues)		\
	__devm_iotally_register(dev, &(stats)->handle,				\
				__iotally_table(stats, source), name, nr_queues)

/**
 * iotally_unregister() - remove a device
 * @stats: as given to iotally_register()
 *
 * This waits for counting macros that run in an interrupt, with preemption off
 * or under RCU. The caller must rule out any other that could overlap the call.
 * Those that start afterwards do nothing. On return @stats may be freed and the
 * driver unloaded, even while perf events and files of the device are open.
 *
 * Context: Process context. Sleeps for an RCU grace period.
 */
#define iotally_unregister(stats) __iotally_unregister(&(stats)->handle)

/**
 * iotally_add() - add to a counter of the device
 * @stats: the device's statistics
 * @name: a DEVICE COUNTER of the table. Anything else fails to compile.
 * @n: the amount
 *
 * iotally_inc() adds one.
 *
 * Context: Task, softirq or hardirq. Takes no lock and never allocates.
 */
#define iotally_add(stats, name, n)	iotally_add_nth(stats, name, 0, n)
#define iotally_inc(stats, name)	iotally_add(stats, name, 1)

/**
 * iotally_queue_add() - add to a counter of a queue
 * @stats: the device's statistics
 * @index: the queue. One that was not registered is ignored.
 * @name: a QUEUE COUNTER of the table
 * @n: the amount
 *
 * iotally_queue_inc() adds one.
 *
 * Context: As for iotally_add().
 */
#define iotally_queue_add(stats, index, name, n)				\
	__iotally_queue_add(&(stats)->handle, index, __iotally_counter(stats, queue, name), n)
#define iotally_queue_inc(stats, index, name) iotally_queue_add(stats, index, name, 1)

/**
 * iotally_observe() - enter a value into a histogram of the device, and its sum
 * @stats: the device's statistics
 * @name: a DEVICE histogram of the table
 * @value: the value
 *
 * Context: As for iotally_add().
 */
#define iotally_observe(stats, name, value) iotally_observe_nth(stats, name, 0, value)

/**
 * iotally_queue_observe() - enter a value into a histogram of a queue, and its sum
 * @stats: the device's statistics
 * @index: the queue. One that was not registered is ignored.
 * @name: a QUEUE histogram of the table
 * @value: the value
 *
 * Context: As for iotally_add().
 */
#define iotally_queue_observe(stats, index, name, value)			\
	__iotally_queue_observe(&(stats)->handle, index,			\
				__iotally_histogram(stats, queue, name, 0), value)

/**
 * iotally_add_nth() - add to one of a run of counters
 * @stats: the device's statistics
 * @name: the first of adjacent DEVICE COUNTER rows
 * @nth: which of them, from 0. As with an array, the caller keeps it in range.
 * @n: the amount
 *
 * iotally_observe_nth() is the same for adjacent histograms of one kind.
 *
 * Context: As for iotally_add().
 */
#define iotally_add_nth(stats, name, nth, n)					\
	__iotally_add(&(stats)->handle, __iotally_counter(stats, device, name) + (nth), n)
#define iotally_observe_nth(stats, name, nth, value)				\
	__iotally_observe(&(stats)->handle, __iotally_histogram(stats, device, name, nth), value)

/**
 * struct iotally_batch - this CPU's storage, looked up once for many updates
 * @device: the device's counters
 * @queue: a queue's counters
 * @buckets: the device's histograms
 */
struct iotally_batch {
	u64 __percpu *device;
	u64 __percpu *queue;
	local64_t *buckets;
};

/**
 * iotally_batch_begin() - prepare for many updates at a few instructions each
 * @batch: filled in, and valid until preemption is enabled
 * @stats: the device's statistics
 * @index: the queue that iotally_batch_queue_add() adds to
 *
 * iotally_batch_add() and iotally_batch_observe() then work as
 * iotally_add_nth() and iotally_observe_nth() do.
 *
 * Context: Preemption must be off.
 * Return: false if the device is not counting, or if this CPU has no storage of
 * its own yet. The caller then uses the plain macros, which ask for it.
 */
#define iotally_batch_begin(batch, stats, index)				\
	__iotally_batch_begin(batch, &(stats)->handle, index)
#define iotally_batch_add(batch, stats, name, nth, n)				\
	__iotally_word_add((batch)->device, __iotally_counter(stats, device, name) + (nth), n)
#define iotally_batch_queue_add(batch, stats, name, n)				\
	__iotally_word_add((batch)->queue, __iotally_counter(stats, queue, name), n)
#define iotally_batch_observe(batch, stats, name, nth, value)			\
	__iotally_batch_observe(batch, __iotally_histogram(stats, device, name, nth), value)

/*
 * The rest is private.
 *
 * The layout in a source's struct is never instantiated. It gives each field
 * of a scope one word, in the table's order, and each histogram its buckets.
 */
struct iotally_not_a_counter { u64 word; };

#define __IOTALLY_FIELD(scope, kind, name, unit, help, ...)			\
	{ #name, help, IOTALLY_SCOPE_##scope, IOTALLY_KIND_##kind,		\
	  IOTALLY_UNIT_##unit, ##__VA_ARGS__ },

#define __IOTALLY_WORD_COUNTER(name)	u64 name;
#define __IOTALLY_WORD_LATENCY(name)	struct iotally_not_a_counter name;
#define __IOTALLY_WORD_LOG2(name)	struct iotally_not_a_counter name;
#define __IOTALLY_WORD_GAUGE(name)	struct iotally_not_a_counter name;
#define __IOTALLY_BINS_COUNTER(name)
#define __IOTALLY_BINS_LATENCY(name)	u64 name[IOTALLY_LATENCY_BUCKETS];
#define __IOTALLY_BINS_LOG2(name)	u64 name[IOTALLY_LOG2_BUCKETS];
#define __IOTALLY_BINS_GAUGE(name)

#define __IOTALLY_PICK_DEVICE(device, queue)	device
#define __IOTALLY_PICK_QUEUE(device, queue)	queue
#define __IOTALLY_NOTHING
#define __IOTALLY_DEVICE_WORD(scope, kind, name, ...)				\
	__IOTALLY_PICK_##scope(__IOTALLY_WORD_##kind(name), __IOTALLY_NOTHING)
#define __IOTALLY_QUEUE_WORD(scope, kind, name, ...)				\
	__IOTALLY_PICK_##scope(__IOTALLY_NOTHING, __IOTALLY_WORD_##kind(name))
#define __IOTALLY_DEVICE_BINS(scope, kind, name, ...)				\
	__IOTALLY_PICK_##scope(__IOTALLY_BINS_##kind(name), __IOTALLY_NOTHING)
#define __IOTALLY_QUEUE_BINS(scope, kind, name, ...)				\
	__IOTALLY_PICK_##scope(__IOTALLY_NOTHING, __IOTALLY_BINS_##kind(name))

#define __iotally_layout(stats)		(**(stats)->layout)
#define __iotally_index(stats, part, name)					\
	(offsetof(typeof(__iotally_layout(stats).part), name) / sizeof(u64))
#define __iotally_counter(stats, scope, name)					\
	(__iotally_index(stats, scope, name) +					\
	 BUILD_BUG_ON_ZERO(!__same_type(__iotally_layout(stats).scope.name, u64)))
#define __iotally_histogram(stats, scope, name, nth)				\
	__iotally_nth_histogram(__iotally_index(stats, scope, name),		\
				__iotally_index(stats, scope##_bins, name),	\
				ARRAY_SIZE(__iotally_layout(stats).scope##_bins.name), nth)
#define __iotally_table(stats, source)						\
	(&(source)->table + BUILD_BUG_ON_ZERO(!__same_type(__iotally_layout(stats).table, source)))

struct iotally_histogram {
	size_t word;
	size_t first_bucket;
	bool latency;
};

static __always_inline struct iotally_histogram
__iotally_nth_histogram(size_t word, size_t first_bucket, size_t nr_buckets, size_t nth)
{
	return (struct iotally_histogram){ word + nth, first_bucket + nth * nr_buckets,
					   nr_buckets == IOTALLY_LATENCY_BUCKETS };
}

struct device;

#if IS_REACHABLE(CONFIG_IOTALLY)

/* The core clears @words and @nr_queues while the device is not counting. */
struct iotally_handle {
	u64 __percpu *words;
	u64 __percpu **queue_words;
	unsigned int nr_queues;
	struct iotally_device *device;
};

/* In a CPU's words, the first is the address of its buckets, or one of these. */
#define IOTALLY_BUCKETS_NONE	0
#define IOTALLY_BUCKETS_WANTED	1
#define IOTALLY_FIRST_WORD	1

/* A sixteenth of an octave is narrower than a bucket, so it holds at most one edge. */
#define IOTALLY_SLICE_BITS	4

extern u64 iotally_latency_edges[IOTALLY_LATENCY_BUCKETS];
extern u8 iotally_latency_slices[64 << IOTALLY_SLICE_BITS];

int __iotally_register(struct iotally_handle *handle, const struct iotally_table *table,
		       const char *name, unsigned int nr_queues);
int __devm_iotally_register(struct device *dev, struct iotally_handle *handle,
			    const struct iotally_table *table, const char *name,
			    unsigned int nr_queues);
void __iotally_unregister(struct iotally_handle *handle);
void __iotally_queue_add_shared(struct iotally_handle *handle, unsigned int queue,
				unsigned int word, u64 n) __cold;
void __iotally_record(struct iotally_handle *handle, size_t word, size_t bucket, u64 value);
void __iotally_queue_record(struct iotally_handle *handle, unsigned int queue, size_t word,
			    size_t bucket, u64 value);

static __always_inline void __iotally_word_add(u64 __percpu *words, size_t word, u64 n)
{
	this_cpu_add(words[IOTALLY_FIRST_WORD + word], n);
}

static __always_inline void __iotally_add(struct iotally_handle *handle, size_t word, u64 n)
{
	u64 __percpu *words = READ_ONCE(handle->words);

	if (likely(words))
		__iotally_word_add(words, word, n);
}

static __always_inline bool __iotally_has_queue(struct iotally_handle *handle, unsigned int queue)
{
	/* It is 0 or the registered number, and queue_words is constant. Either value will do. */
	return queue < data_race(handle->nr_queues);
}

static __always_inline u64 __percpu *__iotally_queue_words(struct iotally_handle *handle,
							   unsigned int queue)
{
	/* They are set once, so a second load could do no harm. READ_ONCE() costs an instruction. */
	return data_race(handle->queue_words[queue]);
}

static __always_inline void __iotally_queue_add(struct iotally_handle *handle, unsigned int queue,
						size_t word, u64 n)
{
	u64 __percpu *words;

	if (unlikely(!__iotally_has_queue(handle, queue)))
		return;
	words = __iotally_queue_words(handle, queue);
	if (likely(words))
		__iotally_word_add(words, word, n);
	else
		__iotally_queue_add_shared(handle, queue, word, n);
}

static __always_inline size_t __iotally_latency_slice(u64 ns)
{
	size_t octave = __fls(ns | 1);

	/* The rotation brings the bits after the leading one to the top. */
	return octave << IOTALLY_SLICE_BITS | ror64(ns, octave) >> (64 - IOTALLY_SLICE_BITS);
}

static __always_inline size_t __iotally_bucket(struct iotally_histogram hist, u64 value)
{
	size_t bucket;

	if (hist.latency) {
		bucket = iotally_latency_slices[__iotally_latency_slice(value)];
		return bucket + (value > iotally_latency_edges[bucket]);
	}
	if (value > BIT_ULL(IOTALLY_LOG2_LAST - 1))
		return IOTALLY_LOG2_LAST;
	return value ? __fls(2 * value - 1) : 0;
}

static __always_inline void __iotally_observe(struct iotally_handle *handle,
					      struct iotally_histogram hist, u64 value)
{
	__iotally_record(handle, hist.word, hist.first_bucket + __iotally_bucket(hist, value), value);
}

static __always_inline void __iotally_queue_observe(struct iotally_handle *handle,
						    unsigned int queue,
						    struct iotally_histogram hist, u64 value)
{
	__iotally_queue_record(handle, queue, hist.word,
			       hist.first_bucket + __iotally_bucket(hist, value), value);
}

static __always_inline bool __iotally_batch_begin(struct iotally_batch *batch,
						  struct iotally_handle *handle, unsigned int queue)
{
	unsigned long buckets;

	lockdep_assert_preemption_disabled();
	if (!__iotally_has_queue(handle, queue))
		return false;
	batch->queue = __iotally_queue_words(handle, queue);
	if (!batch->queue)
		return false;
	/* The device's words come before the queues', and there they are never cleared. */
	batch->device = handle->queue_words[-1];
	buckets = this_cpu_read(*batch->device);
	batch->buckets = (local64_t *)buckets;
	return buckets > IOTALLY_BUCKETS_WANTED;
}

static __always_inline void __iotally_batch_observe(struct iotally_batch *batch,
						    struct iotally_histogram hist, u64 value)
{
	__iotally_word_add(batch->device, hist.word, value);
	local64_inc(&batch->buckets[hist.first_bucket + __iotally_bucket(hist, value)]);
}

#else /* !CONFIG_IOTALLY */

struct iotally_handle { };

static inline int __iotally_register(struct iotally_handle *handle,
				     const struct iotally_table *table, const char *name,
				     unsigned int nr_queues)
{
	return 0;
}

static inline int __devm_iotally_register(struct device *dev, struct iotally_handle *handle,
					  const struct iotally_table *table, const char *name,
					  unsigned int nr_queues)
{
	return 0;
}

static inline bool __iotally_batch_begin(struct iotally_batch *batch,
					 struct iotally_handle *handle, unsigned int queue)
{
	return false;
}

static inline void __iotally_unregister(struct iotally_handle *handle) { }
static inline void __iotally_word_add(u64 __percpu *words, size_t word, u64 n) { }
static inline void __iotally_add(struct iotally_handle *handle, size_t word, u64 n) { }
static inline void __iotally_queue_add(struct iotally_handle *handle, unsigned int queue,
				       size_t word, u64 n) { }
static inline void __iotally_observe(struct iotally_handle *handle,
				     struct iotally_histogram hist, u64 value) { }
static inline void __iotally_queue_observe(struct iotally_handle *handle, unsigned int queue,
					   struct iotally_histogram hist, u64 value) { }
static inline void __iotally_batch_observe(struct iotally_batch *batch,
					   struct iotally_histogram hist, u64 value) { }

#endif /* CONFIG_IOTALLY */
#endif /* _LINUX_IOTALLY_H */
