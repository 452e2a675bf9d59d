// SPDX-License-Identifier: GPL-2.0
/*
 * The files in debugfs. A read can fault, and a command can wait for others and
 * for a grace period. A device's removal must not wait with them, so an open
 * file holds its device, and does without the protection of debugfs's proxy.
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/ktime.h>

#include "core.h"

static struct dentry *root, *devices;

/* Prints a scope's values since the last reset. */
typedef void scope_fn(struct seq_file *m, struct iotally_device *dev, unsigned int scope,
		      const struct iotally_values *values);

static void stats_of(struct seq_file *m, struct iotally_device *dev, unsigned int scope,
		     const struct iotally_values *values)
{
	const struct iotally_layout *layout = iotally_layout(dev, scope);
	unsigned int i;

	seq_printf(m, "disabled %d\n", !dev->enabled);
	for (i = 0; i < layout->nr_columns; i++)
		if (!iotally_is_absent(dev, &layout->columns[i]))
			seq_printf(m, "%s %llu\n", layout->columns[i].field.name, values->words[i]);
}

static void histogram_of(struct seq_file *m, unsigned int scope,
			 const struct iotally_column *column, const u64 *buckets)
{
	unsigned int i;

	for (i = 0; i < column->nr_buckets; i++) {
		if (!buckets[i])
			continue;
		if (scope != IOTALLY_DEVICE_SCOPE)
			seq_printf(m, "queue%u.", scope - IOTALLY_QUEUE_SCOPE(0));
		if (i + 1 < column->nr_buckets)
			seq_printf(m, "%s %llu %llu\n", column->field.name,
				   iotally_bucket_edge(column, i), buckets[i]);
		else
			seq_printf(m, "%s inf %llu\n", column->field.name, buckets[i]);
	}
}

static void histograms_of(struct seq_file *m, struct iotally_device *dev, unsigned int scope,
			  const struct iotally_values *values)
{
	const struct iotally_column *column;

	if (!values->has_buckets)
		return;
	iotally_for_each_column(column, iotally_layout(dev, scope))
		if (!iotally_is_absent(dev, column))
			histogram_of(m, scope, column, values->buckets + column->first_bucket);
}

static void queue_of(struct seq_file *m, struct iotally_device *dev, unsigned int scope,
		     const struct iotally_values *values)
{
	const struct iotally_layout *layout = iotally_layout(dev, scope);
	unsigned int i;

	seq_printf(m, "queue=%u", scope - IOTALLY_QUEUE_SCOPE(0));
	for (i = 0; i < layout->nr_columns; i++)
		if (!iotally_is_absent(dev, &layout->columns[i]))
			seq_printf(m, " %s=%llu", layout->columns[i].field.name, values->words[i]);
	if (dev->ops)
		dev->ops->annotate_queue(m, values->words);
	seq_putc(m, '\n');
}

static int show_scopes(struct seq_file *m, unsigned int first, unsigned int last, scope_fn *show)
{
	struct iotally_values *values = iotally_zalloc(sizeof(*values), NUMA_NO_NODE);
	struct iotally_device *dev = m->private;
	unsigned int scope;
	int err = -ENODEV;

	if (!values)
		return -ENOMEM;
	mutex_lock(&dev->lock);
	if (dev->published) {
		u64 now = ktime_get_ns();

		if (!dev->enabled && show != stats_of)
			seq_puts(m, "# disabled\n");
		last = min(last, iotally_visible_queues(dev));
		for (scope = first; scope <= last; scope++) {
			iotally_read_scope(dev, scope, now, values);
			iotally_baseline_subtract(dev, scope, values);
			show(m, dev, scope, values);
		}
		err = 0;
	}
	mutex_unlock(&dev->lock);
	kvfree(values);
	return err;
}

static int show_release(struct inode *inode, struct file *file)
{
	iotally_device_put(((struct seq_file *)file->private_data)->private);
	return single_release(inode, file);
}

static int show_open(struct file *file, int (*show)(struct seq_file *, void *),
		     struct iotally_device *dev)
{
	int err = iotally_is_loaded() ? single_open(file, show, dev) : -ENOENT;

	if (!err)
		kref_get(&dev->ref);
	return err;
}

#define DEFINE_DEVICE_FILE(name)						\
	static int name##_open(struct inode *inode, struct file *file)		\
	{									\
		return show_open(file, name##_show, inode->i_private);		\
	}									\
	static const struct file_operations name##_fops = {			\
		.owner = THIS_MODULE,						\
		.open = name##_open,						\
		.read = seq_read,						\
		.llseek = seq_lseek,						\
		.release = show_release,					\
	}

static int stats_show(struct seq_file *m, void *unused)
{
	return show_scopes(m, IOTALLY_DEVICE_SCOPE, IOTALLY_DEVICE_SCOPE, stats_of);
}
DEFINE_DEVICE_FILE(stats);

static int histograms_show(struct seq_file *m, void *unused)
{
	return show_scopes(m, IOTALLY_DEVICE_SCOPE, UINT_MAX, histograms_of);
}
DEFINE_DEVICE_FILE(histograms);

static int queues_show(struct seq_file *m, void *unused)
{
	return show_scopes(m, IOTALLY_QUEUE_SCOPE(0), UINT_MAX, queue_of);
}
DEFINE_DEVICE_FILE(queues);

static int control_open(struct inode *inode, struct file *file)
{
	struct iotally_device *dev = inode->i_private;

	if (!iotally_is_loaded())
		return -ENOENT;
	if (dev)
		kref_get(&dev->ref);
	file->private_data = dev;
	return 0;
}

static int control_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		iotally_device_put(file->private_data);
	return 0;
}

static ssize_t control_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	return iotally_control_write(file, file->private_data, buf, len);
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.open = control_open,
	.write = control_write,
	.llseek = noop_llseek,
	.release = control_release,
};

static int snapshot_open(struct inode *inode, struct file *file)
{
	return iotally_is_loaded() ? iotally_snapshot_open(inode, file) : -ENOENT;
}

static const struct file_operations snapshot_fops = {
	.owner = THIS_MODULE,
	.open = snapshot_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = iotally_snapshot_release,
};

void iotally_debugfs_add(struct iotally_device *dev)
{
	dev->dir = debugfs_create_dir(dev->name, devices);
	debugfs_create_file_unsafe("stats", 0444, dev->dir, dev, &stats_fops);
	debugfs_create_file_unsafe("histograms", 0444, dev->dir, dev, &histograms_fops);
	debugfs_create_file_unsafe("queues", 0444, dev->dir, dev, &queues_fops);
	debugfs_create_file_unsafe("control", 0200, dev->dir, dev, &control_fops);
}

void iotally_debugfs_remove(struct iotally_device *dev)
{
	debugfs_remove(dev->dir);
}

void __init iotally_debugfs_init(void)
{
	root = debugfs_create_dir("iotally", NULL);
	devices = debugfs_create_dir("devices", root);
	debugfs_create_file("snapshot", 0444, root, NULL, &snapshot_fops);
	debugfs_create_file("control", 0200, root, NULL, &control_fops);
}

void iotally_debugfs_exit(void)
{
	debugfs_remove(root);
}
