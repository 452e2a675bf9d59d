// SPDX-License-Identifier: GPL-2.0
/*
 * The "iotally_capture" PMU: a record of each I/O, in a perf AUX buffer.
 *
 * Each CPU's ring event keeps an AUX transaction open, as a hardware tracer does,
 * so that an I/O costs only its stores. The transaction is renewed at the
 * watermark and when the event is read, which shows its records to user space.
 *
 * Perf ends an event when its CPU goes offline, though the CPU completes I/O until
 * later, and again before it has a new event. So capturing is turned on by an event
 * of its own, the switch, and whatever then finds no ring or no room counts as lost.
 *
 * A ring is touched only on its own CPU with interrupts off, and never in an NMI.
 */

#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <uapi/linux/iotally_capture.h>

#include "compat/cgroup.h"
#include "compat/perf.h"
#include "events/event.h"
#include "lib/alloc.h"
#include "lib/clock.h"
#include "lib/loaded.h"

/* The most that one I/O writes. */
#define MAX_WRITE	(sizeof(struct iotally_capture_device) + sizeof(struct iotally_capture_io) + \
			 sizeof(struct iotally_capture_halves))

/* Devices whose ids differ by a multiple of this are named each time that they take turns. */
#define NR_NAMED	256

/**
 * struct buffer - an AUX buffer
 * @owner: our PMU
 * @data: its pages, and then the first once more, so that no record has to wrap
 * @mask: its size less one
 * @named: the ids of devices whose names it has been given
 */
struct buffer {
	const struct pmu *owner;
	void *data;
	unsigned long mask;
	u64 named[NR_NAMED];
};

/**
 * struct ring - a CPU's way to its buffer
 * @buffer: NULL unless a transaction is open
 * @written: the bytes of this transaction
 * @limit: how many it may come to have; 0 without one
 * @lost: I/Os that were not written, since the module was loaded
 * @event: the ring event, while it is started
 * @handle: perf's side of the transaction
 */
struct ring {
	struct buffer *buffer;
	unsigned long written;
	unsigned long limit;
	u64 lost;
	struct perf_event *event;
	struct perf_output_handle handle;
};

/* The devices to capture, in ascending order. None means all. */
struct selection {
	size_t count;
	u64 ids[];
};

DEFINE_STATIC_KEY_FALSE(iotally_capture_key);
static DEFINE_PER_CPU(struct ring, rings);
static struct selection __rcu *selection;

/* There is one capture at a time: one switch, and one ring event for each CPU. */
static atomic_t switch_taken;
static struct cpumask rings_taken;

static bool had_buffer;

static void begin_transaction(struct ring *ring)
{
	struct perf_output_handle *handle = &ring->handle;

	/*
	 * Perf disables an event whose buffer is full. It holds back one byte, so
	 * with records in multiples of 4 there are always three left.
	 */
	ring->buffer = perf_aux_output_begin(handle, ring->event);
	/* By way of a third event, perf lets the output be sent to another PMU's buffer. */
	if (ring->buffer && ring->buffer->owner != ring->event->pmu) {
		perf_aux_output_end(handle, 0);
		ring->buffer = NULL;
	}
	if (ring->buffer)
		ring->limit = min_t(unsigned long, handle->size,
				    handle->wakeup - handle->head + MAX_WRITE);
}

static void end_transaction(struct ring *ring)
{
	if (!ring->buffer)
		return;
	/* Whoever sees the new head must see the records. */
	smp_wmb();
	perf_aux_output_end(&ring->handle, ring->written);
	ring->buffer = NULL;
	ring->written = 0;
	ring->limit = 0;
}

/* Publish what is written, and learn what the reader has freed. True if an I/O fits now. */
static noinline bool renew_transaction(struct ring *ring)
{
	if (!ring->event)
		return false;
	end_transaction(ring);
	begin_transaction(ring);
	return ring->limit >= MAX_WRITE;
}

static __always_inline void *append(struct ring *ring, size_t size)
{
	void *record = ring->buffer->data + ((ring->handle.head + ring->written) & ring->buffer->mask);

	ring->written += size;
	return record;
}

/* The device may be gone by the time that user space could ask for its name. */
static noinline void write_device(struct ring *ring, const struct iotally_device *dev)
{
	struct iotally_capture_device *record = append(ring, sizeof(*record));

	record->header = (struct iotally_capture_header){
		.type = IOTALLY_CAPTURE_DEVICE,
		.size = cpu_to_le16(sizeof(*record)),
	};
	record->id = cpu_to_le64(dev->id);
	strscpy_pad(record->name, dev->name, sizeof(record->name));
	ring->buffer->named[dev->id % NR_NAMED] = dev->id;
}

static __always_inline struct iotally_capture_halves
halves_of(u64 device, u64 cgroup, const struct iotally_event *io, unsigned int shift)
{
	return (struct iotally_capture_halves){
		.device = cpu_to_le32(device >> shift),
		.cgroup = cpu_to_le32(cgroup >> shift),
		.latency_ns = cpu_to_le32(io->latency >> shift),
		.wait_ns = cpu_to_le32(io->wait >> shift),
		.service_ns = cpu_to_le32(io->service >> shift),
	};
}

static __always_inline void write_io(struct ring *ring, u64 device, const struct iotally_event *io)
{
	struct iotally_capture_io *record = append(ring, sizeof(*record));
	u64 cgroup = iotally_cgroup_id(io->cgroup);

	record->type = IOTALLY_CAPTURE_IO | io->op;
	record->error = -io->error;
	record->queue = cpu_to_le16(io->queue);
	record->bytes = cpu_to_le32(io->bytes);
	record->time_ns = cpu_to_le64(iotally_clock());
	record->sector = cpu_to_le64(io->sector);
	record->low = halves_of(device, cgroup, io, 0);

	/* No time is less than -1. */
	if (unlikely((device | cgroup | (io->latency + 1) | (io->wait + 1) | (io->service + 1)) >
		     S32_MAX)) {
		struct iotally_capture_halves *high = append(ring, sizeof(*high));

		record->type = IOTALLY_CAPTURE_IO | IOTALLY_CAPTURE_WIDE | io->op;
		*high = halves_of(device, cgroup, io, 32);
	}
}

static __always_inline bool is_selected(const struct selection *selected, u64 id)
{
	size_t low = 0, high = selected->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (selected->ids[middle] == id)
			return true;
		if (selected->ids[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return !selected->count;
}

void iotally_capture(const struct iotally_device *dev, const struct iotally_event *io)
{
	const struct selection *selected;
	unsigned long flags;
	struct ring *ring;

	/* Against other probes, and against perf, which calls the PMU from interrupts. */
	local_irq_save(flags);
	selected = rcu_dereference_sched(selection);
	if (!selected || !is_selected(selected, dev->id))
		goto out;
	ring = this_cpu_ptr(&rings);
	if (unlikely(ring->written + MAX_WRITE > ring->limit) && !renew_transaction(ring)) {
		WRITE_ONCE(ring->lost, ring->lost + 1);
		goto out;
	}
	if (unlikely(ring->buffer->named[dev->id % NR_NAMED] != dev->id))
		write_device(ring, dev);
	write_io(ring, dev->id, io);
out:
	local_irq_restore(flags);
}

/* In an NMI, perf calls these three only on behalf of a sampling event in the same group. */
static bool drives_ring(const struct perf_event *event)
{
	return event->attr.config == IOTALLY_CAPTURE_RING && !in_nmi();
}

static void event_start(struct perf_event *event, int flags)
{
	if (!drives_ring(event))
		return;
	this_cpu_write(rings.event, event);
	renew_transaction(this_cpu_ptr(&rings));
}

static void event_stop(struct perf_event *event, int flags)
{
	if (!drives_ring(event))
		return;
	end_transaction(this_cpu_ptr(&rings));
	this_cpu_write(rings.event, NULL);
}

/* The count is that of the readings, so that user space can tell whether the event still runs. */
static void event_read(struct perf_event *event)
{
	if (!drives_ring(event))
		return;
	renew_transaction(this_cpu_ptr(&rings));
	local64_inc(&event->count);
}

static int event_add(struct perf_event *event, int flags)
{
	if (flags & PERF_EF_START)
		event_start(event, flags);
	return 0;
}

static void *map_pages(void **addresses, unsigned int count)
{
	struct page **pages = iotally_zalloc(array_size(count + 1, sizeof(*pages)), NUMA_NO_NODE);
	unsigned int i;
	void *data;

	if (!pages)
		return NULL;
	for (i = 0; i <= count; i++)
		pages[i] = virt_to_page(addresses[i % count]);
	data = vmap(pages, count + 1, VM_MAP, PAGE_KERNEL);
	kvfree(pages);
	return data;
}

static void *setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct buffer *buffer;

	/* What was overwritten could not be counted. */
	if (overwrite || event->attr.config != IOTALLY_CAPTURE_RING)
		return NULL;
	buffer = iotally_zalloc(sizeof(*buffer), cpu_to_node(event->cpu));
	if (!buffer)
		return NULL;
	buffer->data = map_pages(pages, nr_pages);
	if (!buffer->data) {
		kvfree(buffer);
		return NULL;
	}
	buffer->owner = event->pmu;
	buffer->mask = nr_pages * PAGE_SIZE - 1;
	/* Another PMU's event can share the mapping, and keep it after ours is closed. */
	__module_get(THIS_MODULE);
	WRITE_ONCE(had_buffer, true);
	return buffer;
}

/* Perf calls this from the last munmap(), once it has stopped the event. */
static void free_aux(void *data)
{
	struct buffer *buffer = data;

	vunmap(buffer->data);
	kvfree(buffer);
	module_put(THIS_MODULE);
}

static void ring_destroy(struct perf_event *event)
{
	cpumask_clear_cpu(event->cpu, &rings_taken);
}

static int ring_init(struct perf_event *event)
{
	if (event->attr.config1 || event->attr.config2)
		return -EINVAL;
	if (cpumask_test_and_set_cpu(event->cpu, &rings_taken))
		return -EBUSY;
	event->destroy = ring_destroy;
	return 0;
}

static int read_ids(struct selection *selected, const u64 __user *ids)
{
	size_t i;

	if (selected->count && copy_from_user(selected->ids, ids, selected->count * sizeof(*ids)))
		return -EFAULT;
	for (i = 1; i < selected->count; i++)
		if (selected->ids[i - 1] >= selected->ids[i])
			return -EINVAL;
	return 0;
}

/* When close() returns, nothing more is written or lost. */
static void switch_destroy(struct perf_event *event)
{
	static_branch_disable(&iotally_capture_key);
	RCU_INIT_POINTER(selection, NULL);
	synchronize_rcu();
	kvfree(event->pmu_private);
	atomic_set_release(&switch_taken, 0);
}

static int switch_init(struct perf_event *event)
{
	struct selection *selected;
	int err;

	if (event->attr.config2 > IOTALLY_CAPTURE_MAX_IDS)
		return -E2BIG;
	selected = iotally_zalloc(struct_size(selected, ids, event->attr.config2), NUMA_NO_NODE);
	if (!selected)
		return -ENOMEM;
	selected->count = event->attr.config2;
	err = read_ids(selected, u64_to_user_ptr(event->attr.config1));
	if (!err && atomic_xchg(&switch_taken, 1))
		err = -EBUSY;
	if (err) {
		kvfree(selected);
		return err;
	}
	event->pmu_private = selected;
	event->destroy = switch_destroy;
	/* In this order, so that capturing begins at one moment on every path. */
	static_branch_enable(&iotally_capture_key);
	rcu_assign_pointer(selection, selected);
	return 0;
}

static int event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type || !iotally_is_loaded())
		return -ENOENT;
	/* It shows everybody's I/O, whatever perf_event_paranoid allows. */
	if (!perfmon_capable())
		return -EACCES;
	if (is_sampling_event(event) || has_branch_stack(event))
		return -EOPNOTSUPP;
	if (event->cpu < 0 || event->attach_state & PERF_ATTACH_TASK || event->group_leader != event)
		return -EINVAL;
	if (event->attr.config == IOTALLY_CAPTURE_RING)
		return ring_init(event);
	return event->attr.config == IOTALLY_CAPTURE_SWITCH ? switch_init(event) : -EINVAL;
}

static ssize_t lost_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	u64 lost = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		lost += READ_ONCE(per_cpu(rings, cpu).lost);
	return sysfs_emit(buf, "%llu\n", lost);
}
static DEVICE_ATTR_RO(lost);

static struct attribute *capture_attrs[] = {
	&dev_attr_lost.attr,
	NULL
};
ATTRIBUTE_GROUPS(capture);

static struct pmu capture_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups = capture_groups,
	.event_init = event_init,
	.add = event_add,
	.del = event_stop,
	.start = event_start,
	.stop = event_stop,
	.read = event_read,
	.setup_aux = setup_aux,
	.free_aux = free_aux,
};

int __init iotally_capture_init(void)
{
	return perf_pmu_register(&capture_pmu, "iotally_capture", -1);
}

void iotally_capture_exit(void)
{
	iotally_perf_unregister(&capture_pmu);
	/* A task that dropped the last reference in free_aux() may still have to return from it. */
	if (READ_ONCE(had_buffer))
		synchronize_rcu_tasks();
}
