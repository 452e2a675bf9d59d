/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core: devices, queues, counters and histograms. It knows nothing of
 * block I/O. docs/architecture.md has the order of the locks.
 */
#ifndef IOTALLY_CORE_H
#define IOTALLY_CORE_H

#include <linux/iotally.h>
#include <linux/irq_work.h>
#include <linux/kref.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>
#include <linux/workqueue.h>

#undef pr_fmt
#define pr_fmt(fmt) "iotally: " fmt

/**
 * struct iotally_column - the core's copy of a field
 * @field: as the source declared it
 * @first_bucket: where its buckets start among those of its scope
 * @nr_buckets: 0 unless it is a histogram
 * @event: its number in the PMU, or -1
 */
struct iotally_column {
	struct iotally_field field;
	u16 first_bucket;
	u16 nr_buckets;
	int event;
};

/* The columns of one scope. A column's index is also that of its word. */
struct iotally_layout {
	struct iotally_column *columns;
	unsigned int nr_columns;
	unsigned int nr_buckets;
};

#define iotally_for_each_column(column, layout)					\
	for (column = (layout)->columns;					\
	     column < (layout)->columns + (layout)->nr_columns; column++)

/*
 * The built-in source's events are numbered by word. A driver's follow, in a
 * range for each scope.
 */
#define IOTALLY_DRIVER_EVENTS	0x100

/**
 * struct iotally_source - a copy of a table, which outlives its driver
 * @node: in the list of sources, while it has @users
 * @users: registered devices
 * @ref: devices, also those that only a file or an event keeps
 * @id: never reused
 * @name: the source's name
 * @layout: by scope
 * @columns: those of @layout, followed by all strings
 */
struct iotally_source {
	struct list_head node;
	unsigned int users;
	struct kref ref;
	unsigned long id;
	const char *name;
	struct iotally_layout layout[IOTALLY_NR_SCOPES];
	struct iotally_column columns[];
};

/**
 * struct iotally_scope - the state of a device, or of one of its queues
 * @shared: words and then buckets, for CPUs that have none of their own yet
 * @baseline: the values at the last reset, or NULL if all were zero
 * @next_baseline: a reset's work in progress
 * @used: set once something was added to @shared
 * @observed: set once something entered a histogram
 */
struct iotally_scope {
	atomic64_t *shared;
	struct iotally_baseline *baseline;
	struct iotally_baseline *next_baseline;
	bool used;
	bool observed;
};

/* Scopes are numbered so that queue N is N + 1. */
#define IOTALLY_DEVICE_SCOPE	0
#define IOTALLY_QUEUE_SCOPE(n)	((n) + 1)

/* One scope's values. @buckets are valid only with @has_buckets, and all zero otherwise. */
struct iotally_values {
	u64 words[IOTALLY_MAX_FIELDS];
	bool has_buckets;
	u64 buckets[IOTALLY_MAX_BUCKETS];
};

/**
 * struct iotally_device_ops - what the built-in source adds to a device
 * @start: counting begins
 * @stop: counting ends
 * @settle: an RCU grace period has passed since @stop
 * @grow: the worker's turn after iotally_storage_ask(). Returns false to be retried.
 * @nr_queues: how many of the registered queues exist at present
 * @sample: fill in the words of a scope that no macro maintains
 * @describe: add keys to the device's record in the snapshot
 * @annotate_queue: add keys to a line of the "queues" file
 *
 * All are called under the device's lock, and none after
 * iotally_device_unpublish().
 */
struct iotally_device_ops {
	int (*start)(struct iotally_handle *handle);
	void (*stop)(struct iotally_handle *handle);
	void (*settle)(struct iotally_handle *handle);
	bool (*grow)(struct iotally_handle *handle);
	unsigned int (*nr_queues)(struct iotally_handle *handle);
	void (*sample)(struct iotally_handle *handle, unsigned int scope, u64 now, u64 *words);
	void (*describe)(struct iotally_handle *handle, struct seq_file *m);
	void (*annotate_queue)(struct seq_file *m, const u64 *words);
};

/**
 * struct iotally_device - a registered device
 * @ref: held by the source, open files and perf events. Storage lasts as long.
 * @id: never reused
 * @name: unique among published devices
 * @source: its fields
 * @ops: NULL for a driver's device
 * @handle: in the source's memory, so for the core only while @published
 * @whole: the handle of a device that is the sum of this and others. Only compared.
 * @is_sum: it is the @whole of others
 * @nr_queues: as registered
 * @words: by scope. A queue's are NULL until it has been used.
 * @scopes: by scope
 * @absent: words of the device scope that it cannot supply. Bits are only set.
 * @link: a counter that is shared with other devices, and adds to @link_word
 * @link_word: see @link
 * @lock: guards the baselines and the five members that follow
 * @published: readers can find it
 * @enabled: it is counting
 * @settling: @ops is owed a call of settle()
 * @resets: the number of resets
 * @reset_ns: the time of the last one
 * @created_ns: the time of registration
 * @ask: carries a wish for storage out of the I/O path
 * @grow: fulfils it
 * @name_node: in the table of names
 * @total_node: in the PMU's total, if it is part of that
 * @dir: in debugfs
 * @aliases: in the PMU, or NULL
 * @rcu: look-ups and the PMU's total use RCU
 */
struct iotally_device {
	struct kref ref;
	unsigned long id;
	char name[IOTALLY_MAX_NAME + 1];
	struct iotally_source *source;
	const struct iotally_device_ops *ops;
	struct iotally_handle *handle;
	const struct iotally_handle *whole;
	bool is_sum;

	unsigned int nr_queues;
	u64 __percpu **words;
	struct iotally_scope *scopes;
	DECLARE_BITMAP(absent, IOTALLY_MAX_FIELDS);
	u64 __percpu *link;
	unsigned int link_word;

	struct mutex lock;	/* see above */
	bool published;
	bool enabled;
	bool settling;
	u64 resets;
	u64 reset_ns;
	u64 created_ns;

	struct irq_work ask;
	struct delayed_work grow;
	struct hlist_node name_node;
	struct list_head total_node;
	struct dentry *dir;
	struct iotally_aliases *aliases;
	struct rcu_head rcu;
};

static inline const struct iotally_layout *iotally_layout(const struct iotally_device *dev,
							  unsigned int scope)
{
	return &dev->source->layout[scope == IOTALLY_DEVICE_SCOPE ? IOTALLY_SCOPE_DEVICE :
								    IOTALLY_SCOPE_QUEUE];
}

/* A load that fails frees the module whoever holds it. So no file or event opens before this. */
static inline bool iotally_is_loaded(void)
{
	return READ_ONCE(THIS_MODULE->state) == MODULE_STATE_LIVE;
}

/* alloc.c. Free with kvfree() and free_percpu(). */
void *iotally_zalloc(size_t size, int node);
void __percpu *iotally_alloc_percpu(size_t size);

/* buckets.c */
void iotally_buckets_init(void);
int iotally_bucket_first(const struct iotally_column *column);
u64 iotally_bucket_edge(const struct iotally_column *column, unsigned int bucket);

/* source.c */
extern struct iotally_source *iotally_builtin_source;
int iotally_source_init(const struct iotally_table *builtin);
void iotally_source_exit(void);
struct iotally_source *iotally_source_join(const struct iotally_table *table, const char *device);
void iotally_source_leave(struct iotally_source *source);
void iotally_source_put(struct iotally_source *source);
const struct iotally_column *iotally_layout_find(const struct iotally_layout *layout,
						 const char *name);

/* device.c */
struct iotally_device *iotally_device_create(struct iotally_handle *handle,
					     const struct iotally_table *table, const char *name,
					     unsigned int nr_queues,
					     const struct iotally_device_ops *ops);
int iotally_device_publish(struct iotally_device *dev);
void iotally_device_unpublish(struct iotally_device *dev);
void iotally_device_retire(struct iotally_device *dev);
struct iotally_device *iotally_device_next(unsigned long id);
struct iotally_device *iotally_device_by_id(unsigned long id);
struct iotally_device *iotally_device_by_name(const char *name);
void iotally_device_put(struct iotally_device *dev);
void iotally_devices_exit(void);

/* storage.c */
int iotally_storage_init(struct iotally_device *dev);
void iotally_storage_connect(struct iotally_device *dev);
void iotally_storage_disconnect(struct iotally_device *dev);
void iotally_storage_ask(struct iotally_device *dev);
int iotally_storage_supply_queues(struct iotally_device *dev);
void iotally_storage_quiesce(struct iotally_device *dev);
void iotally_storage_free(struct iotally_device *dev);

/* reading.c. All under the lock of a published device. */
unsigned int iotally_visible_queues(struct iotally_device *dev);
bool iotally_is_absent(const struct iotally_device *dev, const struct iotally_column *column);
void iotally_read_scope(struct iotally_device *dev, unsigned int scope, u64 now,
			struct iotally_values *values);

/* baseline.c. The same. */
int iotally_baseline_move(struct iotally_device *dev, struct iotally_values *scratch);
void iotally_baseline_read(struct iotally_device *dev, unsigned int scope,
			   struct iotally_values *values);
void iotally_baseline_subtract(struct iotally_device *dev, unsigned int scope,
			       struct iotally_values *values);

/* total.c */
int iotally_total_init(void);
void iotally_total_exit(void);
void iotally_total_join(struct iotally_device *dev);
void iotally_total_leave(struct iotally_device *dev);
void iotally_link(struct iotally_device *dev, unsigned int word, u64 __percpu *counter);
void iotally_unlink(struct iotally_device *dev);
u64 iotally_total_on_cpu(unsigned int word, int cpu);
u64 iotally_word_on_cpu(struct iotally_device *dev, unsigned int word, int cpu);

/* control.c */
int iotally_device_enable(struct iotally_device *dev);
ssize_t iotally_control_write(struct file *file, struct iotally_device *dev,
			      const char __user *buf, size_t len);

/* snapshot.c */
void iotally_snapshot_init(void);
int iotally_snapshot_open(struct inode *inode, struct file *file);
int iotally_snapshot_release(struct inode *inode, struct file *file);
void iotally_snapshot_text(struct seq_file *m, const char *key, const char *text);

/* debugfs.c, procfs.c */
void iotally_debugfs_init(void);
void iotally_debugfs_exit(void);
void iotally_debugfs_add(struct iotally_device *dev);
void iotally_debugfs_remove(struct iotally_device *dev);
int iotally_procfs_init(void);
void iotally_procfs_exit(void);

/* pmu.c, alias.c */
extern struct pmu iotally_pmu;
extern const struct attribute_group iotally_pmu_format_group;
int iotally_pmu_init(void);
void iotally_pmu_exit(void);
int iotally_alias_init(struct attribute_group *events);
void iotally_alias_exit(struct attribute_group *events);
void iotally_alias_add(struct iotally_device *dev);
void iotally_alias_remove(struct iotally_device *dev);
const char *iotally_alias_prefix(const struct iotally_device *dev);

#endif /* IOTALLY_CORE_H */
