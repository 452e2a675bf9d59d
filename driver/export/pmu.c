// SPDX-License-Identifier: GPL-2.0
/*
 * The "iotally" PMU: each CPU's event follows that CPU's share of a counter.
 *
 * There is one PMU for the module's life, because unregistering one does not
 * detach its events on all kernels. An event holds its device's storage, and
 * simply stops changing when the device goes.
 *
 * It is a software PMU although it takes no task. Otherwise perf would move a
 * group's software events into its context, and they do not hold the module.
 */

#include <linux/module.h>
#include <linux/perf_event.h>

#include "compat/perf.h"
#include "core/device.h"
#include "core/storage.h"
#include "export/pmu.h"
#include "lib/loaded.h"

static const struct iotally_source *primary __ro_after_init;

/* hw.idx is the word, and hw.config its scope. pmu_private is the device, or NULL for the total. */
static u64 event_value(struct perf_event *event)
{
	struct iotally_device *dev = event->pmu_private;
	unsigned int queue, word = event->hw.idx;
	u64 sum = 0;

	if (!dev)
		return iotally_total_on_cpu(word, event->cpu);
	if (event->hw.config == IOTALLY_SCOPE_DEVICE)
		return iotally_word_on_cpu(dev, word, event->cpu);
	for (queue = 0; queue < dev->config.nr_queues; queue++) {
		struct iotally_scope scope = iotally_fixed_scope(dev, IOTALLY_SCOPE_QUEUE, queue);
		u64 *words = per_cpu_ptr(*scope.words, event->cpu);

		sum += READ_ONCE(words[IOTALLY_FIRST_WORD + word]);
	}
	return sum;
}

/* Perf calls these on the event's CPU with interrupts off. An NMI gets the last reading. */
static void event_read(struct perf_event *event)
{
	u64 value;

	if (event->hw.state & PERF_HES_STOPPED || in_nmi())
		return;
	value = event_value(event);
	local64_add(value - local64_xchg(&event->hw.prev_count, value), &event->count);
}

static void event_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, event_value(event));
	event->hw.state = 0;
}

static void event_stop(struct perf_event *event, int flags)
{
	event_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int event_add(struct perf_event *event, int flags)
{
#ifdef CONFIG_CGROUP_PERF
	/* What completes while a cgroup runs is not its I/O. event_init() is too early to tell. */
	if (event->cgrp)
		return -EINVAL;
#endif
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		event_start(event, flags);
	return 0;
}

static void event_destroy(struct perf_event *event)
{
	iotally_device_put(event->pmu_private);
}

static const struct iotally_column *find_event(const struct iotally_source *source, u64 number)
{
	const struct iotally_column *column;
	int scope;

	for (scope = 0; scope < IOTALLY_NR_SCOPES; scope++)
		iotally_for_each_column(column, &source->layout[scope])
			if (column->event >= 0 && column->event == number)
				return column;
	return NULL;
}

/* On a device of another source, an event of the primary one means the field of the same name. */
static const struct iotally_column *resolve(const struct iotally_source *source, u64 number)
{
	const struct iotally_column *column = find_event(source, number), *plain;
	int scope;

	plain = find_event(primary, number);
	for (scope = 0; plain && !column && scope < IOTALLY_NR_SCOPES; scope++)
		column = iotally_layout_find(&source->layout[scope], plain->field.name);
	return column && column->event >= 0 ? column : NULL;
}

static int bind_event(struct perf_event *event, struct iotally_device *dev)
{
	const struct iotally_source *source = dev ? dev->source : primary;
	const struct iotally_column *column = resolve(source, event->attr.config);

	if (!column)
		return -EINVAL;
	event->hw.config = column->field.scope;
	event->hw.idx = column - source->layout[column->field.scope].columns;
	if (!dev)
		return column->field.flags & IOTALLY_NO_TOTAL ? -EINVAL : 0;
	if (test_bit(event->hw.idx, dev->absent[column->field.scope]))
		return -EOPNOTSUPP;
	if (column->field.scope == IOTALLY_SCOPE_QUEUE)
		return iotally_storage_supply_queues(dev);
	return 0;
}

static int event_init(struct perf_event *event)
{
	struct iotally_device *dev = NULL;
	int err;

	if (event->attr.type != event->pmu->type || !iotally_is_loaded())
		return -ENOENT;
	if (is_sampling_event(event))
		return -EOPNOTSUPP;
	if (event->cpu < 0 || event->attach_state & PERF_ATTACH_TASK || event->attr.config2)
		return -EINVAL;

	if (event->attr.config1) {
		dev = iotally_device_by_id(event->attr.config1);
		if (!dev)
			return -ENODEV;
	}
	err = bind_event(event, dev);
	event->pmu_private = dev;
	if (dev && err)
		iotally_device_put(dev);
	else if (dev)
		event->destroy = event_destroy;
	return err;
}

PMU_FORMAT_ATTR(event, "config:0-15");
PMU_FORMAT_ATTR(dev, "config1:0-63");

static struct attribute *format_attrs[] = {
	&format_attr_event.attr,
	&format_attr_dev.attr,
	NULL
};

const struct attribute_group iotally_pmu_format_group = {
	.name = "format",
	.attrs = format_attrs,
};

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(cpu_online_mask));
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *cpumask_attrs[] = {
	&dev_attr_cpumask.attr,
	NULL
};

static const struct attribute_group cpumask_group = {
	.attrs = cpumask_attrs,
};

static struct attribute_group events_group = {
	.name = "events",
};

static const struct attribute_group *attr_groups[] = {
	&iotally_pmu_format_group,
	&cpumask_group,
	&events_group,
	NULL
};

static struct pmu iotally_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups = attr_groups,
	.event_init = event_init,
	.add = event_add,
	.del = event_stop,
	.start = event_start,
	.stop = event_stop,
	.read = event_read,
};

int __init iotally_pmu_init(const struct iotally_source *source)
{
	int err = iotally_alias_init(&iotally_pmu, source, &events_group);

	if (err)
		return err;
	primary = source;
	err = perf_pmu_register(&iotally_pmu, "iotally", -1);
	if (err)
		iotally_alias_exit(&events_group);
	return err;
}

void iotally_pmu_exit(void)
{
	iotally_perf_unregister(&iotally_pmu);
	iotally_alias_exit(&events_group);
}
