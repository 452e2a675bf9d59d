// SPDX-License-Identifier: GPL-2.0
/*
 * The snapshot, as docs/snapshot.md defines it. The position in the file is
 * a device's id, so devices can come and go between reads. seq_file copies
 * to the reader only after a device's lock is dropped.
 */

#include <linux/slab.h>
#include <linux/ktime.h>
#include <linux/uuid.h>
#include <linux/xarray.h>

#include "core.h"

#define HEADER_POS	0
#define END_POS		(LLONG_MAX - 1)
#define HEADER		SEQ_START_TOKEN
#define END		((void *)2)

struct reader {
	struct xarray described;	/* ids of sources */
	unsigned long nr_devices;
	struct iotally_values values;
};

static uuid_t load_id __ro_after_init;

static const char *const scope_names[] = {
	[IOTALLY_SCOPE_DEVICE] = "device",
	[IOTALLY_SCOPE_QUEUE] = "queue",
};
static_assert(ARRAY_SIZE(scope_names) == IOTALLY_NR_SCOPES);

static const char *const kind_names[] = {
	[IOTALLY_KIND_COUNTER] = "counter",
	[IOTALLY_KIND_LATENCY] = "latency",
	[IOTALLY_KIND_LOG2] = "log2",
	[IOTALLY_KIND_GAUGE] = "gauge",
};
static_assert(ARRAY_SIZE(kind_names) == IOTALLY_NR_KINDS);

static const char *const unit_names[] = {
	[IOTALLY_UNIT_COUNT] = "count",
	[IOTALLY_UNIT_BYTES] = "bytes",
	[IOTALLY_UNIT_NS] = "ns",
};
static_assert(ARRAY_SIZE(unit_names) == IOTALLY_NR_UNITS);

/* Print @key, which is of the form " name=", and @text, escaped. */
void iotally_snapshot_text(struct seq_file *m, const char *key, const char *text)
{
	const u8 *c;

	seq_puts(m, key);
	for (c = text; *c; c++) {
		if (*c <= ' ' || *c > '~' || *c == '%')
			seq_printf(m, "%%%02X", *c);
		else
			seq_putc(m, *c);
	}
}

static void show_field(struct seq_file *m, const struct iotally_column *column)
{
	const struct iotally_field *field = &column->field;
	int first = iotally_bucket_first(column);

	seq_printf(m, "field scope=%s name=%s kind=%s unit=%s", scope_names[field->scope],
		   field->name, kind_names[field->kind], unit_names[field->unit]);
	if (column->nr_buckets)
		seq_printf(m, " first=%d last=%d", first, first + column->nr_buckets - 1);
	if (column->event >= 0)
		seq_printf(m, " event=%d", column->event);
	seq_printf(m, "\nhelp %s\n", field->help);
}

static void show_source(struct seq_file *m, const struct iotally_source *source)
{
	const struct iotally_column *column;
	int scope;

	seq_printf(m, "source id=%lu name=%s\n", source->id, source->name);
	for (scope = 0; scope < IOTALLY_NR_SCOPES; scope++)
		iotally_for_each_column(column, &source->layout[scope])
			show_field(m, column);
}

/* Records with nothing to say are left out, so each is begun by its first item. */
struct output {
	struct seq_file *m;
	struct iotally_device *dev;
	unsigned int scope;
	u64 absent;
	bool scope_begun;
	bool record_begun;
};

static void begin_item(struct output *out, const char *record, const char *histogram)
{
	if (!out->scope_begun && out->scope != IOTALLY_DEVICE_SCOPE)
		seq_printf(out->m, "queue %u\n", out->scope - IOTALLY_QUEUE_SCOPE(0));
	if (!out->record_begun) {
		seq_puts(out->m, record);
		if (histogram)
			seq_printf(out->m, "-buckets %s", histogram);
	}
	out->scope_begun = true;
	out->record_begun = true;
	seq_putc(out->m, ' ');
}

static void end_record(struct output *out)
{
	if (out->record_begun)
		seq_putc(out->m, '\n');
	out->record_begun = false;
}

static void show_values(struct output *out, const char *record, const struct iotally_values *values)
{
	const struct iotally_layout *layout = iotally_layout(out->dev, out->scope);
	unsigned int i, bucket;

	for (i = 0; i < layout->nr_columns; i++) {
		if (!values->words[i] || out->absent & BIT_ULL(i))
			continue;
		begin_item(out, record, NULL);
		seq_puts(out->m, layout->columns[i].field.name);
		seq_put_decimal_ull(out->m, "=", values->words[i]);
	}
	end_record(out);

	for (i = 0; values->has_buckets && i < layout->nr_columns; i++) {
		const struct iotally_column *column = &layout->columns[i];
		const u64 *buckets = values->buckets + column->first_bucket;

		if (out->absent & BIT_ULL(i))
			continue;
		for (bucket = 0; bucket < column->nr_buckets; bucket++) {
			if (!buckets[bucket])
				continue;
			begin_item(out, record, column->field.name);
			seq_put_decimal_ll(out->m, "", iotally_bucket_first(column) + (int)bucket);
			seq_put_decimal_ull(out->m, "=", buckets[bucket]);
		}
		end_record(out);
	}
}

static void show_scope(struct seq_file *m, struct iotally_device *dev, unsigned int scope, u64 now)
{
	const struct iotally_layout *layout = iotally_layout(dev, scope);
	struct output out = { .m = m, .dev = dev, .scope = scope };
	struct reader *reader = m->private;
	unsigned int i;

	/* A field can become absent at any time, so decide once. */
	iotally_read_scope(dev, scope, now, &reader->values);
	for (i = 0; i < layout->nr_columns; i++) {
		if (!iotally_is_absent(dev, &layout->columns[i]))
			continue;
		out.absent |= BIT_ULL(i);
		if (scope == IOTALLY_DEVICE_SCOPE) {
			begin_item(&out, "absent", NULL);
			seq_puts(m, layout->columns[i].field.name);
		}
	}
	end_record(&out);
	show_values(&out, "raw", &reader->values);

	if (dev->scopes[scope].baseline) {
		iotally_baseline_read(dev, scope, &reader->values);
		show_values(&out, "base", &reader->values);
	}
}

static void show_device(struct seq_file *m, struct iotally_device *dev)
{
	unsigned int scope, nr_queues = iotally_visible_queues(dev);
	const char *prefix = iotally_alias_prefix(dev);
	u64 now = ktime_get_ns();

	seq_put_decimal_ull(m, "device id=", dev->id);
	iotally_snapshot_text(m, " name=", dev->name);
	seq_put_decimal_ull(m, " source=", dev->source->id);
	seq_put_decimal_ull(m, " enabled=", dev->enabled);
	seq_put_decimal_ull(m, " time_ns=", now);
	seq_put_decimal_ull(m, " created_ns=", dev->created_ns);
	seq_put_decimal_ull(m, " resets=", dev->resets);
	seq_put_decimal_ull(m, " reset_ns=", dev->reset_ns);
	seq_put_decimal_ull(m, " queues=", nr_queues);
	if (prefix)
		iotally_snapshot_text(m, " perf=", prefix);
	if (dev->ops)
		dev->ops->describe(dev->handle, m);
	seq_putc(m, '\n');

	for (scope = 0; scope <= nr_queues && !seq_has_overflowed(m); scope++)
		show_scope(m, dev, scope, now);
}

static int snapshot_show(struct seq_file *m, void *item)
{
	struct reader *reader = m->private;
	struct iotally_device *dev = item;
	bool published, described;

	if (item == HEADER) {
		xa_destroy(&reader->described);
		reader->nr_devices = 0;
		seq_printf(m, "iotally-snapshot version=%d load=%pU time_ns=%llu realtime_ns=%llu\n",
			   IOTALLY_SNAPSHOT_VERSION, &load_id, ktime_get_ns(), ktime_get_real_ns());
		return 0;
	}
	if (item == END) {
		seq_printf(m, "end devices=%lu\n", reader->nr_devices);
		return 0;
	}

	described = xa_load(&reader->described, dev->source->id);
	if (!described)
		show_source(m, dev->source);
	mutex_lock(&dev->lock);
	published = dev->published;
	if (published)
		show_device(m, dev);
	mutex_unlock(&dev->lock);
	if (!published)
		return SEQ_SKIP;

	/* What overflowed is thrown away, and asked for again. */
	if (seq_has_overflowed(m))
		return 0;
	if (!described &&
	    xa_is_err(xa_store(&reader->described, dev->source->id, xa_mk_value(1), GFP_KERNEL)))
		return -ENOMEM;
	reader->nr_devices++;
	return 0;
}

static void *snapshot_start(struct seq_file *m, loff_t *pos)
{
	struct iotally_device *dev;

	if (*pos == HEADER_POS)
		return HEADER;
	if (*pos > END_POS)
		return NULL;
	dev = iotally_device_next(*pos);
	*pos = dev ? dev->id : END_POS;
	return dev ?: END;
}

static void snapshot_stop(struct seq_file *m, void *item)
{
	if (item && item != HEADER && item != END)
		iotally_device_put(item);
}

static void *snapshot_next(struct seq_file *m, void *item, loff_t *pos)
{
	snapshot_stop(m, item);
	++*pos;
	return snapshot_start(m, pos);
}

static const struct seq_operations snapshot_ops = {
	.start = snapshot_start,
	.next = snapshot_next,
	.stop = snapshot_stop,
	.show = snapshot_show,
};

int iotally_snapshot_open(struct inode *inode, struct file *file)
{
	struct reader *reader = iotally_zalloc(sizeof(*reader), NUMA_NO_NODE);
	int err;

	if (!reader)
		return -ENOMEM;
	err = seq_open(file, &snapshot_ops);
	if (err) {
		kvfree(reader);
		return err;
	}
	xa_init(&reader->described);
	((struct seq_file *)file->private_data)->private = reader;
	return 0;
}

int iotally_snapshot_release(struct inode *inode, struct file *file)
{
	struct reader *reader = ((struct seq_file *)file->private_data)->private;

	xa_destroy(&reader->described);
	kvfree(reader);
	return seq_release(inode, file);
}

void __init iotally_snapshot_init(void)
{
	uuid_gen(&load_id);
}
