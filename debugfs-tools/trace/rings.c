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
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "host/host.h"
#include "trace/rings.h"
#include "util/message.h"
#include "util/schedule.h"
#include "util/units.h"

/* A ring that may shrink does so until all fit the budget, but holds any record. */
#define BUDGET		(256 << 20)
#define LEAST_SHRUNK	(128 << 10)
#define MAX_SIZE	(1 << 30)

/* While handling is slow, up to this many times the rings' size waits in the heap. */
#define BACKLOG_FACTOR	4
#define COLLECT_EVERY	64

#define CPU_DIRECTORY	"/sys/devices/system/cpu"

/* How long a CPU is given to write a stamped record where it cannot be waited for. */
#define SETTLE_NS	(NSEC_PER_SEC / 4)

struct ring {
	/* NULL while the CPU has no event. */
	struct perf_event_mmap_page *page;
	int fd;
	ino_t session;
};

struct entry {
	uint64_t time, serial;
	struct perf_event_header *record;
};

struct rings {
	struct rings_request request;
	struct ring *ring;
	struct pollfd *polls;
	size_t nr_cpus, nr_open, page_size;
	/* Of the events that went offline with their CPUs. */
	struct rings_totals retired;
	/* Records that have left their rings. */
	struct entry *queue;
	size_t queued, room, queued_bytes;
	uint64_t serial;
};

#define for_each_ring(each, rings)						\
	for (struct ring *each = (rings)->ring; each < (rings)->ring + (rings)->nr_cpus; each++)

static void control(const struct ring *ring, unsigned long command, const char *argument,
		    const char *verb)
{
	if (ring->page && ioctl(ring->fd, command, argument))
		die("cannot %s the trace event: %m", verb);
}

/* The inode of a CPU's directory in sysfs, or of something in it, or 0 if there is none. */
static ino_t cpu_inode(int cpu, const char *name)
{
	char *path = host_path(CPU_DIRECTORY "/cpu%d/%s", cpu, name);
	struct stat st;
	ino_t inode = stat(path, &st) ? 0 : st.st_ino;

	free(path);
	return inode;
}

/* One more than the highest possible CPU. sysconf() would not look under IOTALLY_SYSROOT. */
static size_t count_cpus(void)
{
	char *path = host_path(CPU_DIRECTORY "/possible");
	FILE *in = fopen(path, "re");
	unsigned int last = 0;

	if (!in)
		die("cannot read %s (%m): mount sysfs", path);
	/* Such as "0-3,8-11". */
	while (fscanf(in, "%u%*c", &last) == 1)
		;
	fclose(in);
	free(path);
	return last + 1;
}

/* This directory is made anew each time that the CPU comes online. */
static ino_t cpu_session(int cpu)
{
	return cpu_inode(cpu, "topology");
}

/* A CPU that is offline is left without a ring. Returns false if there is no memory for one. */
static bool open_ring(struct rings *rings, struct ring *ring)
{
	struct rings_request *request = &rings->request;
	int cpu = ring - rings->ring;
	void *page;

	/* A virtual machine may have room for hundreds of CPUs that are not there. */
	if (!cpu_inode(cpu, ""))
		return true;
	ring->session = cpu_session(cpu);
	request->attr.wakeup_watermark = request->size / 4;
	ring->fd = syscall(SYS_perf_event_open, &request->attr, request->pid, cpu, -1,
			   PERF_FLAG_FD_CLOEXEC);
	if (ring->fd < 0 && errno == ENODEV)
		return true;
	if (ring->fd < 0 && (errno == EACCES || errno == EPERM))
		die("no permission to sample trace events: run as root");
	if (ring->fd < 0)
		die("cannot open the trace event on CPU %d: %m%s", cpu,
		    errno == EMFILE ? ": raise 'ulimit -n'" : "");

	page = mmap(NULL, rings->page_size + request->size, PROT_READ | PROT_WRITE, MAP_SHARED,
		    ring->fd, 0);
	if (page == MAP_FAILED) {
		close(ring->fd);
		return false;
	}
	ring->page = page;
	rings->nr_open++;
	if (request->filter)
		control(ring, PERF_EVENT_IOC_SET_FILTER, request->filter, "filter");
	return true;
}

static void close_ring(struct rings *rings, struct ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, rings->page_size + rings->request.size);
	close(ring->fd);
	ring->page = NULL;
	rings->nr_open--;
}

static __noreturn void die_of_size(const struct rings *rings)
{
	die("cannot lock %zu KiB for each CPU: lower --buffer, or raise 'ulimit -l'",
	    rings->request.size >> 10);
}

/* All of them, or none. */
static bool open_rings(struct rings *rings)
{
	bool fits = true;

	for_each_ring(ring, rings)
		fits = fits && open_ring(rings, ring);
	if (fits)
		return true;
	for_each_ring(ring, rings)
		close_ring(rings, ring);
	return false;
}

static void fit_rings(struct rings *rings)
{
	struct rings_request *request = &rings->request;

	while (request->may_shrink && request->size > LEAST_SHRUNK &&
	       request->size > (size_t)BUDGET / sysconf(_SC_NPROCESSORS_ONLN))
		request->size /= 2;
	while (!open_rings(rings)) {
		if (!request->may_shrink || request->size <= LEAST_SHRUNK)
			die_of_size(rings);
		request->size /= 2;
	}
	if (!rings->nr_open)
		die("no CPU is listed in " CPU_DIRECTORY ": mount sysfs");
}

struct rings *rings_open(const struct rings_request *request)
{
	struct rings *rings = allocated(calloc(1, sizeof(*rings)));
	struct perf_event_attr *attr = &rings->request.attr;

	rings->request = *request;
	rings->nr_cpus = count_cpus();
	rings->page_size = sysconf(_SC_PAGESIZE);
	rings->ring = allocated(calloc(rings->nr_cpus, sizeof(*rings->ring)));
	rings->polls = allocated(calloc(rings->nr_cpus, sizeof(*rings->polls)));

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

	fit_rings(rings);
	return rings;
}

void rings_close(struct rings *rings)
{
	for_each_ring(ring, rings)
		close_ring(rings, ring);
	while (rings->queued)
		free(rings->queue[--rings->queued].record);
	free(rings->queue);
	free(rings->polls);
	free(rings->ring);
	free(rings);
}

void rings_enable(struct rings *rings)
{
	for_each_ring(ring, rings)
		control(ring, PERF_EVENT_IOC_ENABLE, NULL, "enable");
}

void rings_wait(struct rings *rings, int milliseconds)
{
	nfds_t count = 0;

	for_each_ring(ring, rings) {
		if (ring->page)
			rings->polls[count++] = (struct pollfd){ .fd = ring->fd, .events = POLLIN };
	}
	if (poll(rings->polls, count, milliseconds) < 0 && errno != EINTR)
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
	for_each_ring(ring, rings) {
		if (ring->page)
			collect_ring(rings, ring->page);
	}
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
	size_t backlog = BACKLOG_FACTOR * rings->nr_open * rings->request.size, sorted, done = 0;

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
	for_each_ring(ring, rings)
		control(ring, PERF_EVENT_IOC_DISABLE, NULL, "disable");
	if (!wait_for_writers())
		usleep(SETTLE_NS / 1000);
	deliver_before(rings, UINT64_MAX);
}

static void add_totals(struct rings_totals *totals, const struct ring *ring)
{
	uint64_t values[2];

	if (read(ring->fd, values, sizeof(values)) != sizeof(values))
		die("cannot read the count of the trace event: %m");
	totals->hits += values[0];
	totals->lost += values[1];
}

struct rings_totals rings_totals(const struct rings *rings)
{
	struct rings_totals totals = rings->retired;

	for_each_ring(ring, rings) {
		if (ring->page)
			add_totals(&totals, ring);
	}
	return totals;
}

void rings_follow_cpus(struct rings *rings)
{
	for_each_ring(ring, rings) {
		int cpu = ring - rings->ring;
		ino_t session = cpu_session(cpu);

		if (!session || (ring->page && ring->session == session))
			continue;
		if (ring->page) {
			collect_ring(rings, ring->page);
			add_totals(&rings->retired, ring);
			close_ring(rings, ring);
		}
		if (!open_ring(rings, ring))
			die_of_size(rings);
		control(ring, PERF_EVENT_IOC_ENABLE, NULL, "enable");
		if (ring->page)
			say("CPU %d has come online: what it completed until now is missing", cpu);
	}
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
