// SPDX-License-Identifier: GPL-2.0
/* The events of the iotally_capture PMU, and their AUX buffers. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/host.h"
#include "trace/capture_format.h"
#include "trace/capture_rings.h"
#include "util/message.h"

/* Buffers that may shrink do so until all of them fit the budget. */
#define BUDGET		(256 << 20)
#define LEAST_SHRUNK	(128 << 10)

/* Longer than any record of the module's. */
#define SEAM_SIZE	256

struct ring {
	/* NULL while the CPU has no event. */
	struct perf_event_mmap_page *page;
	char *data;
	/* The event's count, which rises with each reading for as long as it runs. */
	uint64_t readings;
};

struct capture_rings {
	capture_consumer *consume;
	void *context;
	size_t size, page_size;
	uint32_t pmu;
	int switch_fd, lost_fd;
	uint64_t lost;
	int nr_cpus, nr_open;
	/* By CPU. Without an event, the descriptor is -1. */
	struct ring *ring;
	struct pollfd *polls;
};

static int open_attribute(const char *name)
{
	char *path = host_path("/sys/bus/event_source/devices/iotally_capture/%s", name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("cannot read %s: %m", path);
	free(path);
	return fd;
}

static uint64_t read_attribute(int fd)
{
	char text[32] = "";

	if (pread(fd, text, sizeof(text) - 1, 0) < 0)
		die("cannot read an attribute of the PMU iotally_capture: %m");
	return strtoull(text, NULL, 10);
}

/* Returns -1 if the CPU is offline. */
static int open_event(const struct capture_rings *rings, struct perf_event_attr *attr, int cpu)
{
	int fd;

	attr->size = sizeof(*attr);
	attr->type = rings->pmu;
	attr->disabled = 1;
	fd = syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 || errno == ENODEV)
		return fd;
	if (errno == EACCES || errno == EPERM)
		die("no permission to capture: run as root");
	if (errno == EBUSY)
		die("another capture is running, and there can be only one: stop that first");
	die("cannot open the capture's event on CPU %d: %m%s", cpu,
	    errno == EMFILE ? ": raise 'ulimit -n'" : "");
}

static void *map(const struct capture_rings *rings, int fd, size_t size, size_t offset)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	if (start == MAP_FAILED)
		die("cannot lock %zu KiB for each CPU (%m): lower --buffer, or raise 'ulimit -l'",
		    rings->size >> 10);
	return start;
}

/* The first page has the AUX buffer's head and tail. Perf's own records get no room. */
static void open_ring(struct capture_rings *rings, int cpu)
{
	struct perf_event_attr attr = { .config = IOTALLY_CAPTURE_RING, .aux_watermark = rings->size / 4 };
	struct ring *ring = &rings->ring[cpu];
	int fd = open_event(rings, &attr, cpu);

	rings->polls[cpu] = (struct pollfd){ .fd = fd, .events = POLLIN };
	if (fd < 0)
		return;
	*ring = (struct ring){ .page = map(rings, fd, rings->page_size, 0) };
	ring->page->aux_offset = rings->page_size;
	ring->page->aux_size = rings->size;
	ring->data = map(rings, fd, rings->size, rings->page_size);
	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		die("cannot enable the capture's event on CPU %d: %m", cpu);
	rings->nr_open++;
}

static void close_ring(struct capture_rings *rings, int cpu)
{
	struct ring *ring = &rings->ring[cpu];

	munmap(ring->data, rings->size);
	munmap(ring->page, rings->page_size);
	close(rings->polls[cpu].fd);
	ring->page = NULL;
	rings->polls[cpu].fd = -1;
	rings->nr_open--;
}

static void open_missing_rings(struct capture_rings *rings)
{
	for (int cpu = 0; cpu < rings->nr_cpus; cpu++)
		if (!rings->ring[cpu].page)
			open_ring(rings, cpu);
}

struct capture_rings *capture_rings_open(size_t size, bool may_shrink, capture_consumer *consume,
					 void *context)
{
	struct capture_rings *rings = allocated(malloc(sizeof(*rings)));
	int type_fd = open_attribute("type");

	while (may_shrink && size > LEAST_SHRUNK && size * sysconf(_SC_NPROCESSORS_ONLN) > BUDGET)
		size /= 2;
	*rings = (struct capture_rings){
		.consume = consume,
		.context = context,
		.size = size,
		.page_size = sysconf(_SC_PAGESIZE),
		.pmu = read_attribute(type_fd),
		.switch_fd = -1,
		.lost_fd = open_attribute("lost"),
		.nr_cpus = sysconf(_SC_NPROCESSORS_CONF),
	};
	close(type_fd);
	rings->ring = allocated(calloc(rings->nr_cpus, sizeof(*rings->ring)));
	rings->polls = allocated(calloc(rings->nr_cpus, sizeof(*rings->polls)));
	open_missing_rings(rings);
	return rings;
}

void capture_rings_close(struct capture_rings *rings)
{
	for (int cpu = 0; cpu < rings->nr_cpus; cpu++)
		if (rings->ring[cpu].page)
			close_ring(rings, cpu);
	close(rings->lost_fd);
	free(rings->polls);
	free(rings->ring);
	free(rings);
}

void capture_rings_start(struct capture_rings *rings, const uint64_t *ids, size_t count)
{
	struct perf_event_attr attr = {
		.config = IOTALLY_CAPTURE_SWITCH, .config1 = (uintptr_t)ids, .config2 = count,
	};

	rings->lost = read_attribute(rings->lost_fd);
	/* Any online CPU will do, and may go offline later. */
	for (int cpu = 0; cpu < rings->nr_cpus && rings->switch_fd < 0; cpu++)
		if (rings->ring[cpu].page)
			rings->switch_fd = open_event(rings, &attr, cpu);
	if (rings->switch_fd < 0)
		die("no CPU in /sys/devices/system/cpu is online: mount sysfs");
}

void capture_rings_stop(struct capture_rings *rings)
{
	close(rings->switch_fd);
	rings->switch_fd = -1;
}

void capture_rings_wait(struct capture_rings *rings, int milliseconds)
{
	if (poll(rings->polls, rings->nr_cpus, milliseconds) < 0 && errno != EINTR)
		die("cannot wait for the capture's events: %m");
}

/* Have the module publish the CPU's records. False if perf has ended the event with its CPU. */
static bool publish(struct capture_rings *rings, int cpu)
{
	uint64_t before = rings->ring[cpu].readings;

	if (read(rings->polls[cpu].fd, &rings->ring[cpu].readings, sizeof(before)) != sizeof(before))
		die("cannot read the capture's event on CPU %d: %m", cpu);
	return rings->ring[cpu].readings != before;
}

/* Pass on the record that has its first @part bytes at the buffer's end. Returns its size. */
static size_t consume_seam(struct capture_rings *rings, const struct ring *ring, size_t part)
{
	_Alignas(uint32_t) char seam[SEAM_SIZE];
	size_t size = capture_record_size(ring->data + rings->size - part);

	if (size <= part || size > sizeof(seam))
		die("the module wrote an unknown record: install the tools of the module's version");
	memcpy(mempcpy(seam, ring->data + rings->size - part, part), ring->data, size - part);
	return rings->consume(rings->context, seam, size);
}

static void drain_ring(struct capture_rings *rings, struct ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->aux_tail;

	while (tail != head) {
		size_t offset = tail & (rings->size - 1), size = MIN(head - tail, rings->size - offset);

		tail += rings->consume(rings->context, ring->data + offset, size) ?:
			consume_seam(rings, ring, size);
		__atomic_store_n(&ring->page->aux_tail, tail, __ATOMIC_RELEASE);
	}
}

uint64_t capture_rings_drain(struct capture_rings *rings)
{
	uint64_t before = rings->lost;

	for (int cpu = 0; cpu < rings->nr_cpus; cpu++) {
		bool runs;

		if (!rings->ring[cpu].page)
			continue;
		runs = publish(rings, cpu);
		drain_ring(rings, &rings->ring[cpu]);
		if (!runs)
			close_ring(rings, cpu);
	}
	if (rings->switch_fd >= 0 && rings->nr_open < rings->nr_cpus &&
	    rings->nr_open != sysconf(_SC_NPROCESSORS_ONLN))
		open_missing_rings(rings);
	rings->lost = read_attribute(rings->lost_fd);
	return rings->lost - before;
}
