/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Per-device statistics for drivers. docs/drivers.md has a worked example.
 *
 * Unless CONFIG_IOTALLY is reachable, everything here checks its arguments
 * and compiles to nothing.
 */
#ifndef _LINUX_IOTALLY_H
#define _LINUX_IOTALLY_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/lockdep.h>
#include <linux/percpu.h>
#include <linux/types.h>
#include <asm/local64.h>
#include <uapi/linux/iotally.h>

/* Limits of a registration. Fields and buckets are per scope; lengths omit the NUL. */
#define IOTALLY_MAX_FIELDS	96
#define IOTALLY_MAX_BUCKETS	3584
#define IOTALLY_MAX_QUEUES	32768
#define IOTALLY_MAX_NAME	63
#define IOTALLY_MAX_HELP	255

#define IOTALLY_LATENCY_BUCKETS	(IOTALLY_LATENCY_LAST - IOTALLY_LATENCY_FIRST + 1)
#define IOTALLY_LOG2_BUCKETS	(IOTALLY_LOG2_LAST - IOTALLY_LOG2_FIRST + 1)

/* A device has numbered queues, and keyed children of the other kinds, which come and go. */
enum iotally_scope_type {
	IOTALLY_SCOPE_DEVICE,
	IOTALLY_SCOPE_QUEUE,
	IOTALLY_SCOPE_PARTITION,
	IOTALLY_SCOPE_CGROUP,
	IOTALLY_NR_SCOPES
};

enum iotally_kind {
	IOTALLY_KIND_COUNTER,
	IOTALLY_KIND_LATENCY,
	IOTALLY_KIND_LOG2,
	IOTALLY_KIND_GAUGE,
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
/* Several devices see the same events in this field, so it has no total over devices. */
#define IOTALLY_NO_TOTAL	BIT(1)

/**
 * IOTALLY_LABEL() - make a row one of a family, as its last column
 * @family_name: the family. Its rows must be of one kind and unit.
 * @label_name: what tells its rows apart
 * @label_value: this row's value of that label
 * @text: one line of help for the family
 *
 * The exporter gives a family one metric, so that read_ios becomes
 * ``ios{operation="read"}``.
 */
#define IOTALLY_LABEL(family_name, label_name, label_value, text)		\
	.family = #family_name, .label = #label_name, .value = #label_value, .family_help = text

struct iotally_field {
	const char *name;
	const char *help;
	u8 scope;
	u8 kind;
	u8 unit;
	u8 flags;
	const char *family;
	const char *label;
	const char *value;
	const char *family_help;
};

/*
 * The source's names need no qualifier. Its PMU events are numbered from 0 and
 * have totals, and its metrics have no prefix of their own. There can be one
 * such source at a time.
 */
#define IOTALLY_PRIMARY		BIT(0)

struct seq_file;

/**
 * struct iotally_table - a source, as IOTALLY_SOURCE() declares it
 * @name: its name
 * @fields: its rows
 * @nr_fields: how many
 * @flags: %IOTALLY_PRIMARY or 0
 */
struct iotally_table {
	const char *name;
	const struct iotally_field *fields;
	unsigned int nr_fields;
	unsigned int flags;
};

/**
 * IOTALLY_SOURCE() - declare a driver's statistics
 * @source: the source's name, which scopes the names of its fields
 * @rows: a macro that applies its argument to each row of the table
 * @...: optionally, the flags of &struct iotally_table
 *
 * A row is ``X(scope, kind, name, unit, "help")``. Flags such as
 * %IOTALLY_NO_EVENT may follow, and then IOTALLY_LABEL(). The scope is DEVICE,
 * QUEUE, PARTITION or CGROUP. The kind is COUNTER, GAUGE, or one of the
 * histograms LATENCY (in nanoseconds) and LOG2. The unit is COUNT, BYTES or NS.
 * Names match ``[a-z][a-z0-9_]*``. A table that is too large fails to compile.
 *
 * This defines ``struct <source>_stats``, to embed in each device, and the
 * static ``<source>_source``, to pass to iotally_register(). It may stand in
 * a header.
 */
#define IOTALLY_SOURCE(source, rows, ...)					\
	static const struct iotally_field source##_fields[] __maybe_unused = {	\
		rows(__IOTALLY_FIELD)						\
	};									\
	static const struct source##_table {					\
		struct iotally_table table;					\
	} source##_source __maybe_unused = {					\
		{ #source, source##_fields, ARRAY_SIZE(source##_fields), ##__VA_ARGS__ } \
	};									\
	struct source##_stats {							\
		struct iotally_handle handle;					\
		struct {							\
			const struct source##_table *table;			\
			__IOTALLY_LAYOUT(source, rows, device, DEVICE)		\
			__IOTALLY_LAYOUT(source, rows, queue, QUEUE)		\
			__IOTALLY_LAYOUT(source, rows, partition, PARTITION)	\
			__IOTALLY_LAYOUT(source, rows, cgroup, CGROUP)		\
		} *layout[0];							\
	}

struct iotally_handle;

/**
 * struct iotally_sample - a reader's request for the values that no macro maintains
 * @scope: %IOTALLY_SCOPE_DEVICE or %IOTALLY_SCOPE_QUEUE
 * @queue: which queue
 * @now: the time of this reading
 * @began: when the reader began. It is the same for all devices of one snapshot
 *	or command, so that they can share work.
 * @words: the values, for iotally_sample_set()
 */
struct iotally_sample {
	enum iotally_scope_type scope;
	unsigned int queue;
	u64 now;
	u64 began;
	u64 *words;
};

/* @scope is the word device or queue. */
#define iotally_sample_set(sample, stats, scope, name, value)			\
	((sample)->words[__iotally_index(stats, scope, name)] = (value))

/**
 * struct iotally_ops - what a source may add to a device. Each is optional.
 * @start: counting begins: before the device is first shown, and when it is enabled
 * @stop: counting ends. The macros then work until @settle, so that no event
 *	is counted by half.
 * @settle: an RCU grace period has passed since @stop
 * @grow: the device's worker is running. Returns false to be called again later.
 * @nr_queues: how many of the registered queues exist at present
 * @sample: a reader wants the values that the source computes on demand
 * @describe: add keys to the device's record in the snapshot, with iotally_describe()
 *
 * They run in process context, one at a time for a device, and never after
 * iotally_unregister(), which itself calls neither @stop nor @settle.
 */
struct iotally_ops {
	int (*start)(struct iotally_handle *handle);
	void (*stop)(struct iotally_handle *handle);
	void (*settle)(struct iotally_handle *handle);
	bool (*grow)(struct iotally_handle *handle);
	unsigned int (*nr_queues)(struct iotally_handle *handle);
	void (*sample)(struct iotally_handle *handle, struct iotally_sample *sample);
	void (*describe)(struct iotally_handle *handle, struct seq_file *m);
};

/**
 * struct iotally_config - the properties of a device. All may be zero.
 * @nr_queues: the most queues that it can have
 * @ops: must last until iotally_unregister()
 */
struct iotally_config {
	unsigned int nr_queues;
	const struct iotally_ops *ops;
};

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
	iotally_register_with(stats, source, name, __iotally_queues(nr_queues))

/**
 * iotally_register_with() - iotally_register() for a device with more properties
 * @stats: as for iotally_register()
 * @source: as for iotally_register()
 * @name: as for iotally_register()
 * @config: a &struct iotally_config. It is copied.
 *
 * Context: Process context. May sleep.
 * Return: as iotally_register(), or the error of &iotally_ops.start.
 */
#define iotally_register_with(stats, source, name, config)			\
	__iotally_register_device(NULL, &(stats)->handle, __iotally_table(stats, source), \
				  name, config)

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
	__iotally_register_device(dev, &(stats)->handle, __iotally_table(stats, source), \
				  name, __iotally_queues(nr_queues))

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
 * iotally_set() - set a gauge of the device
 * @stats: the device's statistics
 * @name: a DEVICE GAUGE of the table
 * @value: its present value
 *
 * iotally_queue_set() is the same for a QUEUE GAUGE of the queue @index. Both
 * work while the device is disabled, so that the gauge is right afterwards. All
 * CPUs write the same word: for a value that changes often, consider
 * &iotally_ops.sample.
 *
 * Context: As for iotally_add().
 */
#define iotally_set(stats, name, value)						\
	__iotally_set(&(stats)->handle, IOTALLY_SCOPE_DEVICE, 0,		\
		      __iotally_gauge(stats, device, name), value)
#define iotally_queue_set(stats, index, name, value)				\
	__iotally_set(&(stats)->handle, IOTALLY_SCOPE_QUEUE, index,		\
		      __iotally_gauge(stats, queue, name), value)

/**
 * iotally_set_absent() - say that this device cannot supply a field
 * @stats: the device's statistics
 * @scope: the word device, queue, partition or cgroup
 * @name: a row of that scope
 *
 * From now on readers show no value for it, where they would have shown zero.
 * iotally_set_absent_nth() is the same for one of a run of rows.
 *
 * Context: As for iotally_add().
 */
#define iotally_set_absent(stats, scope, name) iotally_set_absent_nth(stats, scope, name, 0)
#define iotally_set_absent_nth(stats, scope, name, nth)				\
	__iotally_set_absent(&(stats)->handle, __iotally_scope_##scope,		\
			     __iotally_index(stats, scope, name) + (nth))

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
 * @index: the queue that iotally_batch_queue_add() adds to. If the device has no
 *	such queue, or none at all, those updates are ignored.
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

/* A keyed scope of a device, such as a partition. Its members are private. */
struct iotally_child {
	struct iotally_child_cpu __percpu *cpus;
	atomic64_t *shared;
};

/**
 * iotally_child_create() - give a device a keyed child, which starts from zero
 * @stats: the device's statistics
 * @scope: the word partition or cgroup
 * @id: the child's number, for readers
 * @name: its name. It is copied.
 *
 * The child lasts until iotally_child_remove(), or else iotally_unregister().
 * After either, macros that run under RCU or with preemption off may finish,
 * but none may start.
 *
 * Context: Process context. May sleep. Not from &struct iotally_ops.
 * Return: the child; or NULL for want of memory, or if @stats is not registered.
 */
#define iotally_child_create(stats, scope, id, name)				\
	__iotally_child_create(&(stats)->handle, __iotally_scope_##scope, id, name)

/**
 * struct iotally_child_batch - where this CPU counts for a child
 * @copy: this CPU's copy of its row, or NULL
 * @child: the child
 * @shared: its shared row
 * @counts: false if the device is not counting
 */
struct iotally_child_batch {
	local64_t *copy;
	struct iotally_child *child;
	atomic64_t *shared;
	bool counts;
};

/**
 * iotally_child_begin() - prepare to count one event on a child
 * @batch: a &struct iotally_child_batch, valid until preemption is enabled
 * @stats: the statistics of the child's device
 * @child: the child
 *
 * iotally_child_add() and iotally_child_observe() then work as iotally_add_nth()
 * and iotally_observe_nth() do, on the rows of @scope, which must be the child's.
 * All CPUs count on one shared row, except while the child is busy enough to have
 * a copy of the row for each CPU that uses it.
 *
 * Context: Preemption must be off.
 */
#define iotally_child_begin(batch, stats, child)				\
	__iotally_child_begin(batch, &(stats)->handle, child)
#define iotally_child_add(batch, stats, scope, name, nth, n)			\
	__iotally_child_add(batch, __iotally_counter(stats, scope, name) + (nth), n)
#define iotally_child_observe(batch, stats, scope, name, nth, value)		\
	__iotally_child_observe(batch, __iotally_nr_words(stats, scope),	\
				__iotally_histogram(stats, scope, name, nth), value)

/*
 * The rest is private.
 *
 * The layout in a source's struct is never instantiated. It gives each field
 * of a scope one word, in the table's order, and each histogram its buckets.
 */
struct iotally_not_a_counter { u64 word; };
struct iotally_gauge { u64 word; };

#define __IOTALLY_FIELD(scope, kind, name, unit, help, ...)			\
	{ #name, help, IOTALLY_SCOPE_##scope, IOTALLY_KIND_##kind,		\
	  IOTALLY_UNIT_##unit, ##__VA_ARGS__ },

#define __IOTALLY_WORD_COUNTER(name)	u64 name;
#define __IOTALLY_WORD_LATENCY(name)	struct iotally_not_a_counter name;
#define __IOTALLY_WORD_LOG2(name)	struct iotally_not_a_counter name;
#define __IOTALLY_WORD_GAUGE(name)	struct iotally_gauge name;
#define __IOTALLY_BINS_COUNTER(name)
#define __IOTALLY_BINS_LATENCY(name)	u64 name[IOTALLY_LATENCY_BUCKETS];
#define __IOTALLY_BINS_LOG2(name)	u64 name[IOTALLY_LOG2_BUCKETS];
#define __IOTALLY_BINS_GAUGE(name)

#define __IOTALLY_PICK_DEVICE(device, queue, partition, cgroup)	device
#define __IOTALLY_PICK_QUEUE(device, queue, partition, cgroup)	queue
#define __IOTALLY_PICK_PARTITION(device, queue, partition, cgroup)	partition
#define __IOTALLY_PICK_CGROUP(device, queue, partition, cgroup)	cgroup
#define __IOTALLY_IF_DEVICE(scope, what)					\
	__IOTALLY_PICK_##scope(what, __IOTALLY_NO, __IOTALLY_NO, __IOTALLY_NO)
#define __IOTALLY_IF_QUEUE(scope, what)					\
	__IOTALLY_PICK_##scope(__IOTALLY_NO, what, __IOTALLY_NO, __IOTALLY_NO)
#define __IOTALLY_IF_PARTITION(scope, what)					\
	__IOTALLY_PICK_##scope(__IOTALLY_NO, __IOTALLY_NO, what, __IOTALLY_NO)
#define __IOTALLY_IF_CGROUP(scope, what)					\
	__IOTALLY_PICK_##scope(__IOTALLY_NO, __IOTALLY_NO, __IOTALLY_NO, what)
#define __IOTALLY_NO
#define __IOTALLY_DEVICE_WORD(scope, kind, name, ...)				\
	__IOTALLY_IF_DEVICE(scope, __IOTALLY_WORD_##kind(name))
#define __IOTALLY_QUEUE_WORD(scope, kind, name, ...)				\
	__IOTALLY_IF_QUEUE(scope, __IOTALLY_WORD_##kind(name))
#define __IOTALLY_PARTITION_WORD(scope, kind, name, ...)				\
	__IOTALLY_IF_PARTITION(scope, __IOTALLY_WORD_##kind(name))
#define __IOTALLY_CGROUP_WORD(scope, kind, name, ...)				\
	__IOTALLY_IF_CGROUP(scope, __IOTALLY_WORD_##kind(name))
#define __IOTALLY_DEVICE_BINS(scope, kind, name, ...)				\
	__IOTALLY_IF_DEVICE(scope, __IOTALLY_BINS_##kind(name))
#define __IOTALLY_QUEUE_BINS(scope, kind, name, ...)				\
	__IOTALLY_IF_QUEUE(scope, __IOTALLY_BINS_##kind(name))
#define __IOTALLY_PARTITION_BINS(scope, kind, name, ...)				\
	__IOTALLY_IF_PARTITION(scope, __IOTALLY_BINS_##kind(name))
#define __IOTALLY_CGROUP_BINS(scope, kind, name, ...)				\
	__IOTALLY_IF_CGROUP(scope, __IOTALLY_BINS_##kind(name))

#define __IOTALLY_LAYOUT(source, rows, scope, SCOPE)				\
	struct { rows(__IOTALLY_##SCOPE##_WORD) } scope;			\
	struct { rows(__IOTALLY_##SCOPE##_BINS) } scope##_bins;			\
	static_assert(sizeof(struct { rows(__IOTALLY_##SCOPE##_WORD) }) <=	\
		      IOTALLY_MAX_FIELDS * sizeof(u64),				\
		      #source " has more " #SCOPE " rows than IOTALLY_MAX_FIELDS"); \
	static_assert(sizeof(struct { rows(__IOTALLY_##SCOPE##_BINS) }) <=	\
		      IOTALLY_MAX_BUCKETS * sizeof(u64),			\
		      #source " has more " #SCOPE " buckets than IOTALLY_MAX_BUCKETS");

#define __iotally_scope_device		IOTALLY_SCOPE_DEVICE
#define __iotally_scope_queue		IOTALLY_SCOPE_QUEUE
#define __iotally_scope_partition	IOTALLY_SCOPE_PARTITION
#define __iotally_scope_cgroup		IOTALLY_SCOPE_CGROUP

#define __iotally_queues(n)		(&(const struct iotally_config){ .nr_queues = (n) })
#define __iotally_layout(stats)		(**(stats)->layout)
#define __iotally_nr_words(stats, part)	(sizeof(__iotally_layout(stats).part) / sizeof(u64))
#define __iotally_index(stats, part, name)					\
	(offsetof(typeof(__iotally_layout(stats).part), name) / sizeof(u64))
#define __iotally_counter(stats, scope, name)					\
	(__iotally_index(stats, scope, name) +					\
	 BUILD_BUG_ON_ZERO(!__same_type(__iotally_layout(stats).scope.name, u64)))
#define __iotally_gauge(stats, scope, name)					\
	(__iotally_index(stats, scope, name) +					\
	 BUILD_BUG_ON_ZERO(!__same_type(__iotally_layout(stats).scope.name, struct iotally_gauge)))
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
#define IOTALLY_BUCKETS_UNUSED	2	/* the scope has no histogram */
#define IOTALLY_FIRST_WORD	1

/* What a busy child has on each CPU. A copy has 64 bits for each word, and then for each bucket. */
struct iotally_child_cpu {
	local64_t *copy;
	unsigned int events;
	unsigned int reviewed_events;
};

/* A sixteenth of an octave is narrower than a bucket, so it holds at most one edge. */
#define IOTALLY_SLICE_BITS	4

extern const u64 iotally_latency_edges[IOTALLY_LATENCY_BUCKETS];
extern const u8 iotally_latency_slices[64 << IOTALLY_SLICE_BITS];

/* Nobody reads these. They take a batch's updates for a queue that does not exist. */
DECLARE_PER_CPU(u64[IOTALLY_FIRST_WORD + IOTALLY_MAX_FIELDS], iotally_no_queue);

int __iotally_register_device(struct device *owner, struct iotally_handle *handle,
			      const struct iotally_table *table, const char *name,
			      const struct iotally_config *config);
void __iotally_unregister(struct iotally_handle *handle);
void __iotally_set(struct iotally_handle *handle, enum iotally_scope_type scope,
		   unsigned int queue, unsigned int word, u64 value);
void __iotally_set_absent(struct iotally_handle *handle, enum iotally_scope_type scope,
			  unsigned int word);
void iotally_describe(struct seq_file *m, const char *key, const char *text);
struct iotally_child *__iotally_child_create(struct iotally_handle *handle,
					     enum iotally_scope_type scope, u64 id,
					     const char *name);
void iotally_child_remove(struct iotally_child *child);
void __iotally_child_must_spill(struct iotally_child *child) __cold;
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
	return queue < READ_ONCE(handle->nr_queues);
}

static __always_inline u64 __percpu *__iotally_queue_words(struct iotally_handle *handle,
							   unsigned int queue)
{
	return READ_ONCE(handle->queue_words[queue]);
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
	/* The lowest bit decides no bucket. The rotation brings the bits after the leading one up. */
	u64 odd = ns | 1;
	/* Unlike __fls(), this lets the compiler find one bucket for several histograms. */
	unsigned int octave = __builtin_clzll(odd) ^ 63;

	return (octave << IOTALLY_SLICE_BITS) + (ror64(odd, octave) >> (64 - IOTALLY_SLICE_BITS));
}

static __always_inline size_t __iotally_latency_bucket(u64 ns)
{
	size_t bucket = iotally_latency_slices[__iotally_latency_slice(ns)];

	return bucket + (ns > iotally_latency_edges[bucket]);
}

static __always_inline size_t __iotally_bucket(struct iotally_histogram hist, u64 value)
{
	if (hist.latency)
		return __iotally_latency_bucket(value);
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
	if (__iotally_has_queue(handle, queue)) {
		batch->queue = __iotally_queue_words(handle, queue);
		if (!batch->queue)
			return false;
	} else {
		batch->queue = iotally_no_queue;
		if (!READ_ONCE(handle->words))
			return false;
	}
	/* The device's words come before the queues', and there they are never cleared. */
	batch->device = handle->queue_words[-1];
	buckets = this_cpu_read(*batch->device);
	batch->buckets = (local64_t *)buckets;
	return buckets > IOTALLY_BUCKETS_WANTED;
}

static __always_inline void __iotally_batch_record(struct iotally_batch *batch, size_t word,
						   size_t bucket, u64 value)
{
	__iotally_word_add(batch->device, word, value);
	local64_inc(&batch->buckets[bucket]);
}

static __always_inline void __iotally_batch_observe(struct iotally_batch *batch,
						    struct iotally_histogram hist, u64 value)
{
	__iotally_batch_record(batch, hist.word, hist.first_bucket + __iotally_bucket(hist, value),
			       value);
}

/* Count an event for the worker that hands out copies, and return this CPU's copy or NULL. */
static __always_inline local64_t *__iotally_child_enter(struct iotally_child *child)
{
	struct iotally_child_cpu __percpu *cpus = READ_ONCE(child->cpus);

	lockdep_assert_preemption_disabled();
	if (cpus) {
		this_cpu_inc(cpus->events);
		return this_cpu_read(cpus->copy);
	}
	/* The word before the shared row. CPUs may lose each other's updates: an estimate will do. */
	local64_inc((local64_t *)child->shared - 1);
	return NULL;
}

static __always_inline void __iotally_child_begin(struct iotally_child_batch *batch,
						  struct iotally_handle *handle,
						  struct iotally_child *child)
{
	*batch = (struct iotally_child_batch){ NULL, child, child->shared, READ_ONCE(handle->words) };
	if (likely(batch->counts))
		batch->copy = __iotally_child_enter(child);
}

static __always_inline void __iotally_child_add(struct iotally_child_batch *batch, size_t word,
						u64 n)
{
	/* On x86, local64_add() cannot take a constant of more than 31 bits. */
	if (__builtin_constant_p(n) && n > S32_MAX)
		OPTIMIZER_HIDE_VAR(n);
	if (batch->copy)
		local64_add(n, batch->copy + word);
	else if (batch->counts)
		atomic64_add(n, batch->shared + word);
}

static __always_inline void __iotally_child_record(struct iotally_child_batch *batch,
						   size_t nr_words, size_t word, size_t bucket,
						   u64 value)
{
	/* A shared bucket has 32 bits. Once it is half full, a worker empties it. */
	atomic_t *shared = (atomic_t *)(batch->shared + nr_words) + bucket;

	__iotally_child_add(batch, word, value);
	if (batch->copy)
		local64_inc(batch->copy + nr_words + bucket);
	else if (batch->counts && unlikely(atomic_add_negative(1, shared)))
		__iotally_child_must_spill(batch->child);
}

static __always_inline void __iotally_child_observe(struct iotally_child_batch *batch,
						    size_t nr_words, struct iotally_histogram hist,
						    u64 value)
{
	__iotally_child_record(batch, nr_words, hist.word,
			       hist.first_bucket + __iotally_bucket(hist, value), value);
}

#else /* !CONFIG_IOTALLY */

struct iotally_handle { };

static inline int __iotally_register_device(struct device *owner, struct iotally_handle *handle,
					    const struct iotally_table *table, const char *name,
					    const struct iotally_config *config)
{
	return 0;
}

static inline struct iotally_child *__iotally_child_create(struct iotally_handle *handle,
							   enum iotally_scope_type scope, u64 id,
							   const char *name)
{
	return NULL;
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
static inline void __iotally_set(struct iotally_handle *handle, enum iotally_scope_type scope,
				 unsigned int queue, unsigned int word, u64 value) { }
static inline void __iotally_set_absent(struct iotally_handle *handle,
					enum iotally_scope_type scope, unsigned int word) { }
static inline void iotally_describe(struct seq_file *m, const char *key, const char *text) { }
static inline void iotally_child_remove(struct iotally_child *child) { }
static inline void __iotally_child_begin(struct iotally_child_batch *batch,
					 struct iotally_handle *handle,
					 struct iotally_child *child) { }
static inline void __iotally_child_add(struct iotally_child_batch *batch, size_t word, u64 n) { }
static inline void __iotally_child_observe(struct iotally_child_batch *batch, size_t nr_words,
					   struct iotally_histogram hist, u64 value) { }

#endif /* CONFIG_IOTALLY */
#endif /* _LINUX_IOTALLY_H */
