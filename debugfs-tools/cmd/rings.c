// SPDX-License-Identifier: GPL-2.0
/* Perf ring buffers, merged in time order. */
#include <errno.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "command.h"
#include "rings.h"
#include "schedule.h"
#include "units.h"

/* A ring that may shrink does so until all fit the budget, but holds any record. */
#define BUDGET		(256 << 20)
#define LEAST_SHRUNK	(128 << 10)
#define MAX_SIZE	(1 << 30)

/* While handling is slow, up to this many times the rings' size waits in the heap. */
#define BACKLOG_FACTOR	4
#define COLLECT_EVERY	64

/* How long a CPU is given to write a stamped record where it cannot be waited for. */
#define SETTLE_NS	(NSEC_PER_SEC / 4)

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
};

struct entry {
	uint64_t time, serial;
	struct perf_event_header *record;
};

struct rings {
	struct rings_request request;
	struct ring *ring;
	struct pollfd *polls;
	size_t count, page_size;
	/* Records that have left their rings. */
	struct entry *queue;
	size_t queued, room, queued_bytes;
	uint64_t serial;
};

static void control(struct rings *rings, unsigned long command, const char *argument,
		    const char *verb)
{
	for (size_t i = 0; i < rings->count; i++)
		if (ioctl(rings->ring[i].fd, command, argument))
			die("cannot %s the trace event: %m", verb);
}

/* A virtual machine may have room for hundreds of CPUs that are not there. */
static bool cpu_is_present(int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d", cpu);
	return !access(path, F_OK);
}

static void open_events(struct rings *rings, int nr_cpus)
{
	struct perf_event_attr *attr = &rings->request.attr;

	attr->wakeup_watermark = rings->request.size / 4;
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		int fd;

		if (!cpu_is_present(cpu))
			continue;
		fd = syscall(SYS_perf_event_open, attr, rings->request.pid, cpu, -1,
			     PERF_FLAG_FD_CLOEXEC);
		/* The CPU is offline. */
		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0 && (errno == EACCES || errno == EPERM))
			die("no permission to sample trace events: run as root");
		if (fd < 0)
			die("cannot open the trace event on CPU %d: %m%s", cpu,
			    errno == EMFILE ? ": raise 'ulimit -n'" : "");
		rings->polls[rings->count] = (struct pollfd){ .fd = fd, .events = POLLIN };
		rings->ring[rings->count++] = (struct ring){ .fd = fd };
	}
	if (!rings->count)
		die("no CPU is listed in /sys/devices/system/cpu: mount sysfs");
}

static void close_events(struct rings *rings)
{
	while (rings->count) {
		struct ring *ring = &rings->ring[--rings->count];

		if (ring->page)
			munmap(ring->page, rings->page_size + rings->request.size);
		close(ring->fd);
	}
}

static bool map_rings(struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++) {
		void *page = mmap(NULL, rings->page_size + rings->request.size,
				  PROT_READ | PROT_WRITE, MAP_SHARED, rings->ring[i].fd, 0);

		if (page == MAP_FAILED)
			return false;
		rings->ring[i].page = page;
	}
	return true;
}

static void fit_rings(struct rings *rings, int nr_cpus)
{
	struct rings_request *request = &rings->request;

	while (request->may_shrink && request->size > LEAST_SHRUNK &&
	       request->size > (size_t)BUDGET / sysconf(_SC_NPROCESSORS_ONLN))
		request->size /= 2;
	for (open_events(rings, nr_cpus); !map_rings(rings); open_events(rings, nr_cpus)) {
		if (!request->may_shrink || request->size <= LEAST_SHRUNK)
			die("cannot lock %zu KiB for each CPU (%m): lower --buffer, or raise 'ulimit -l'",
			    request->size >> 10);
		close_events(rings);
		request->size /= 2;
	}
}

struct rings *rings_open(const struct rings_request *request)
{
	struct rings *rings = allocated(calloc(1, sizeof(*rings)));
	struct perf_event_attr *attr = &rings->request.attr;
	int nr_cpus = sysconf(_SC_NPROCESSORS_CONF);

	rings->request = *request;
	rings->page_size = sysconf(_SC_PAGESIZE);
	rings->ring = allocated(calloc(nr_cpus, sizeof(*rings->ring)));
	rings->polls = allocated(calloc(nr_cpus, sizeof(*rings->polls)));

	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->sample_period = 1;
	attr->sample_type |= PERF_SAMPLE_TIME;
	attr->read_format = PERF_FORMAT_LOST;
	attr->disabled = 1;
	attr->watermark = 1;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;

	fit_rings(rings, nr_cpus);
	if (request->filter)
		control(rings, PERF_EVENT_IOC_SET_FILTER, request->filter, "filter");
	return rings;
}

void rings_close(struct rings *rings)
{
	close_events(rings);
	while (rings->queued)
		free(rings->queue[--rings->queued].record);
	free(rings->queue);
	free(rings->polls);
	free(rings->ring);
	free(rings);
}

void rings_enable(struct rings *rings)
{
	control(rings, PERF_EVENT_IOC_ENABLE, NULL, "enable");
}

void rings_wait(struct rings *rings, int milliseconds)
{
	if (poll(rings->polls, rings->count, milliseconds) < 0 && errno != EINTR)
		die("cannot wait for the trace event: %m");
}

/* A sample starts with its time, and any other record ends with it. */
static uint64_t record_time(const struct rings *rings, const struct perf_event_header *record)
{
	const uint64_t *words = (const uint64_t *)record;

	if (record->type != PERF_RECORD_SAMPLE)
		return words[record->size / sizeof(*words) - 1];
	return words[rings->request.attr.sample_type & PERF_SAMPLE_TID ? 2 : 1];
}

static void enqueue(struct rings *rings, struct perf_event_header *record)
{
	if (rings->queued == rings->room) {
		rings->room = rings->room * 2 + COLLECT_EVERY;
		rings->queue = allocated(reallocarray(rings->queue, rings->room,
						      sizeof(*rings->queue)));
	}
	rings->queue[rings->queued++] = (struct entry){
		.time = record_time(rings, record), .serial = rings->serial++, .record = record,
	};
	rings->queued_bytes += record->size;
}

static void collect_ring(struct rings *rings, struct perf_event_mmap_page *page)
{
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const char *data = (const char *)page + page->data_offset;
	uint64_t tail = page->data_tail;

	while (tail != head) {
		size_t offset = tail & (page->data_size - 1), to_end = page->data_size - offset;
		/* Sizes are multiples of 8, so the header itself never wraps. */
		size_t size = ((const struct perf_event_header *)(data + offset))->size;
		void *record = allocated(malloc(size));

		if (size <= to_end)
			memcpy(record, data + offset, size);
		else
			memcpy(mempcpy(record, data + offset, to_end), data, size - to_end);
		enqueue(rings, record);
		tail += size;
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

static void collect(struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++)
		collect_ring(rings, rings->ring[i].page);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

static void deliver_before(struct rings *rings, uint64_t horizon)
{
	size_t backlog = BACKLOG_FACTOR * rings->count * rings->request.size, sorted, done = 0;

	collect(rings);
	sorted = rings->queued;
	if (!sorted)
		return;
	qsort(rings->queue, sorted, sizeof(*rings->queue), compare_entries);
	while (done < sorted && rings->queue[done].time < horizon) {
		struct perf_event_header *record = rings->queue[done++].record;

		rings->request.handle(rings->request.context, record);
		rings->queued_bytes -= record->size;
		free(record);
		if (done % COLLECT_EVERY == 0 && rings->queued_bytes < backlog)
			collect(rings);
	}
	rings->queued -= done;
	memmove(rings->queue, rings->queue + done, rings->queued * sizeof(*rings->queue));
}

/*
 * Another CPU may have stamped a record and not yet written it. It does both
 * with preemption off, so it is done after a grace period of RCU, which is what
 * this command waits for. Kernels with nohz_full refuse it.
 */
static bool wait_for_writers(void)
{
	return !syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}

void rings_deliver(struct rings *rings, bool strict)
{
	uint64_t horizon = clock_ns(CLOCK_MONOTONIC);

	if (strict) {
		collect(rings);
		if (!rings->queued)
			return;
		if (!wait_for_writers())
			horizon -= SETTLE_NS;
	}
	deliver_before(rings, horizon);
}

void rings_finish(struct rings *rings)
{
	control(rings, PERF_EVENT_IOC_DISABLE, NULL, "disable");
	if (!wait_for_writers())
		usleep(SETTLE_NS / 1000);
	deliver_before(rings, UINT64_MAX);
}

struct rings_totals rings_totals(const struct rings *rings)
{
	struct rings_totals totals = {};
	uint64_t values[2];

	for (size_t i = 0; i < rings->count; i++) {
		if (read(rings->ring[i].fd, values, sizeof(values)) != sizeof(values))
			die("cannot read the count of the trace event: %m");
		totals.hits += values[0];
		totals.lost += values[1];
	}
	return totals;
}

void rings_parse_size(struct rings_request *request, const char *text)
{
	uint64_t size;

	if (!parse_size(text, &size) || !size || size > MAX_SIZE)
		die_usage("'%s' is not a buffer size up to 1G, such as 512k or 8M", text);
	request->may_shrink = false;
	request->size = sysconf(_SC_PAGESIZE);
	while (request->size < size)
		request->size *= 2;
}
