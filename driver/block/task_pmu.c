// SPDX-License-Identifier: GPL-2.0
/*
 * The "iotally_task" PMU: the bios that a task submits.
 *
 * Perf adds a task's events to a CPU while the task runs there, so the events
 * on this CPU's list are those of the current task.
 */

#include <linux/module.h>
#include <linux/perf_event.h>

#include "block/copies.h"
#include "block/events.h"
#include "block/lookup.h"
#include "block/task_pmu.h"
#include "compat/perf.h"
#include "export/pmu.h"
#include "lib/loaded.h"
#include "lib/probe.h"

#include <trace/events/block.h>

static DEFINE_PER_CPU(struct hlist_head, active_events);

static DEFINE_MUTEX(events_lock);
static unsigned int nr_events;

static_assert(IOTALLY_TASK_READ_BIOS + IOTALLY_FLUSH == IOTALLY_TASK_FLUSH_BIOS);
static_assert(IOTALLY_TASK_READ_BYTES + IOTALLY_DISCARD == IOTALLY_TASK_DISCARD_BYTES);

static bool task_is_counted(void)
{
	return !hlist_empty(this_cpu_ptr(&active_events));
}

static void count(struct bio *bio, bool top)
{
	struct iotally_disk *disk = iotally_disk_lookup(bio->bi_bdev->bd_disk->queue);
	enum iotally_op op = iotally_bio_op(bio);
	struct perf_event *event;
	bool matched = false;
	unsigned long flags;

	if (!disk || op == IOTALLY_NOT_IO)
		return;
	/* Perf changes the list from interrupts. */
	local_irq_save(flags);
	hlist_for_each_entry(event, this_cpu_ptr(&active_events), hlist_entry) {
		u64 id = event->attr.config1;

		if (event->hw.state || (id ? id != disk->dev->id : !top))
			continue;
		matched = true;
		if (event->attr.config == IOTALLY_TASK_READ_BIOS + op)
			local64_inc(&event->count);
		else if (event->attr.config == IOTALLY_TASK_READ_BYTES + op)
			local64_add(bio->bi_iter.bi_size, &event->count);
	}
	local_irq_restore(flags);
	if (top && disk->type == IOTALLY_DISK_BIO && disk->layer == IOTALLY_LAYER_DM)
		iotally_original_begins(bio);
	if (matched)
		trace_iotally_submit(disk->dev, op, bio->bi_iter.bi_size, top);
}

/* io.max may hold the bio, and a worker submit it later. So count it now, in its own task. */
void iotally_task_bio_may_be_held(struct bio *bio)
{
	if (task_is_counted() && !bio_flagged(bio, BIO_TRACE_COMPLETION) &&
	    iotally_mark_counted(bio))
		count(bio, !iotally_is_copy(bio) && !current->bio_list);
}

static void on_queue(void *unused, struct bio *bio)
{
	rcu_read_lock_sched();
	if (!iotally_unmark_counted(bio)) {
		bool copy = iotally_is_copy(bio);

		if (task_is_counted())
			count(bio, !copy && !current->bio_list);
	}
	rcu_read_unlock_sched();
}

static void on_remap(void *unused, struct bio *bio, dev_t from, sector_t sector)
{
	rcu_read_lock_sched();
	if (task_is_counted()) {
		/* The disk below will see no block_bio_queue for a redirected bio. */
		if (iotally_bio_is_redirected(bio, from))
			count(bio, false);
		else
			iotally_copy_announced(bio, from);
	}
	rcu_read_unlock_sched();
}

static void on_complete(void *unused, struct request_queue *q, struct bio *bio)
{
	iotally_original_ends(bio);
}

static struct iotally_probes probes = {
	.probe = {
		IOTALLY_PROBE(block_bio_complete, on_complete),
		IOTALLY_PROBE(block_bio_queue, on_queue),
		IOTALLY_PROBE(block_bio_remap, on_remap),
	},
};

static void event_destroy(struct perf_event *event)
{
	mutex_lock(&events_lock);
	if (!--nr_events)
		iotally_probes_put(&probes);
	mutex_unlock(&events_lock);
}

static int check_device(u64 id)
{
	struct iotally_device *dev = iotally_device_by_id(id);
	int err;

	if (!dev)
		return -ENODEV;
	err = dev->config.ops == &iotally_disk_ops ? 0 : -EOPNOTSUPP;
	iotally_device_put(dev);
	return err;
}

static int check_event(struct perf_event *event)
{
	int err = 0;

	if (is_sampling_event(event) || has_branch_stack(event))
		return -EOPNOTSUPP;
	if (!(event->attach_state & PERF_ATTACH_TASK) || event->attr.config2 ||
	    event->attr.config > IOTALLY_TASK_DISCARD_BYTES)
		return -EINVAL;
	/* The flag spares the caller perf's check, but all of this happens in the kernel. */
	if (event->attr.exclude_kernel)
		err = iotally_perf_allow_kernel(event);
	if (!err && event->attr.config1)
		err = check_device(event->attr.config1);
	return err;
}

static int event_init(struct perf_event *event)
{
	int err;

	if (event->attr.type != event->pmu->type || !iotally_is_loaded())
		return -ENOENT;
	/* A failure here would fail a fork. The parent outlives its copies, and holds the probes. */
	if (event->parent)
		return 0;
	err = check_event(event) ?: iotally_perf_prepare_task(event);
	if (err)
		return err;

	mutex_lock(&events_lock);
	err = nr_events ? 0 : iotally_copies_prepare() ?: iotally_probes_get(&probes);
	if (!err) {
		nr_events++;
		event->destroy = event_destroy;
	}
	mutex_unlock(&events_lock);
	return err;
}

static void event_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void event_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

static int event_add(struct perf_event *event, int flags)
{
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
	hlist_add_head(&event->hlist_entry, this_cpu_ptr(&active_events));
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	hlist_del(&event->hlist_entry);
}

/* The count is always up to date. */
static void event_read(struct perf_event *event)
{
}

#define TASK_EVENT(name, number)						\
	PMU_EVENT_ATTR_ID(name, task_event_show, IOTALLY_TASK_##number)

static ssize_t task_event_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "event=%#llx\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->id);
}

static struct attribute *event_attrs[] = {
	TASK_EVENT(read_bios, READ_BIOS),
	TASK_EVENT(write_bios, WRITE_BIOS),
	TASK_EVENT(discard_bios, DISCARD_BIOS),
	TASK_EVENT(flush_bios, FLUSH_BIOS),
	TASK_EVENT(read_bytes, READ_BYTES),
	TASK_EVENT(write_bytes, WRITE_BYTES),
	TASK_EVENT(discard_bytes, DISCARD_BYTES),
	NULL
};

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = event_attrs,
};

static const struct attribute_group *attr_groups[] = {
	&iotally_pmu_format_group,
	&events_group,
	NULL
};

static struct pmu task_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups = attr_groups,
	.event_init = event_init,
	.add = event_add,
	.del = event_del,
	.start = event_start,
	.stop = event_stop,
	.read = event_read,
};

int __init iotally_task_pmu_init(void)
{
	return iotally_probes_resolve(&probes) ?: perf_pmu_register(&task_pmu, "iotally_task", -1);
}

void iotally_task_pmu_exit(void)
{
	iotally_perf_unregister(&task_pmu);
	tracepoint_synchronize_unregister();
	iotally_copies_exit();
}
