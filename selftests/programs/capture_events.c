// SPDX-License-Identifier: GPL-2.0
/*
 * Use the iotally_capture PMU wrongly, and fail unless it refuses, or counts the I/O as lost.
 *
 *	capture_events PMU_TYPE DEVICE		on CPU 0, while no other disk does I/O
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RING, SWITCH };

#define BLOCK	4096

static uint32_t type;
static int disk;

static int open_event(uint64_t config, const void *ids, uint64_t count, pid_t pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = type, .disabled = 1,
		.config = config, .config1 = (uintptr_t)ids, .config2 = count,
	};

	return syscall(SYS_perf_event_open, &attr, pid, 0, -1, 0);
}

static void refused(const char *what, int result, int error)
{
	if (result >= 0 || errno != error)
		errx(1, "%s: got %d with errno %d, wanted errno %d", what, result, errno, error);
}

static long nr_lost(void)
{
	int fd = open("/sys/bus/event_source/devices/iotally_capture/lost", O_RDONLY);
	char text[32] = "";

	if (read(fd, text, sizeof(text) - 1) <= 0)
		err(1, "lost");
	close(fd);
	return atol(text);
}

static void read_loses(const char *when, long wanted)
{
	static _Alignas(BLOCK) char buffer[BLOCK];
	long before = nr_lost();

	if (pread(disk, buffer, BLOCK, 0) != BLOCK)
		err(1, "read");
	if (nr_lost() - before != wanted)
		errx(1, "%s: %ld lost, wanted %ld", when, nr_lost() - before, wanted);
}

static void wrong_events(void)
{
	static const uint64_t descending[] = { 2, 1 };

	refused("an unknown event", open_event(2, NULL, 0, -1), EINVAL);
	refused("a task's event", open_event(RING, NULL, 0, 0), EINVAL);
	refused("ids for a ring", open_event(RING, descending, 1, -1), EINVAL);
	refused("ids out of order", open_event(SWITCH, descending, 2, -1), EINVAL);
	refused("ids at no address", open_event(SWITCH, NULL, 1, -1), EFAULT);
	refused("too many ids", open_event(SWITCH, descending, 65537, -1), E2BIG);
}

static void wrong_buffers(void)
{
	int ring = open_event(RING, NULL, 0, -1), on = open_event(SWITCH, NULL, 0, -1);
	size_t size = sysconf(_SC_PAGESIZE);
	struct perf_event_mmap_page *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
	uint64_t count;
	void *data;

	if (on < 0 || page == MAP_FAILED)
		err(1, "cannot open the events");
	refused("a second ring", open_event(RING, NULL, 0, -1), EBUSY);
	refused("a second switch", open_event(SWITCH, NULL, 0, -1), EBUSY);
	read_loses("with the ring disabled", 1);
	ioctl(ring, PERF_EVENT_IOC_ENABLE, 0);
	read_loses("without a buffer", 1);

	page->aux_offset = size;
	page->aux_size = size;
	if (mmap(NULL, size, PROT_READ, MAP_SHARED, ring, size) != MAP_FAILED)
		errx(1, "a buffer that overwrites was accepted");
	data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, size);
	read_loses("with a buffer", 0);
	page->aux_tail = 1 << 20;
	if (read(ring, &count, sizeof(count)) != sizeof(count))
		err(1, "cannot read the ring");
	read_loses("with a tail beyond the head", 1);

	ioctl(ring, PERF_EVENT_IOC_DISABLE, 0);
	page->aux_tail = page->aux_head;
	ioctl(ring, PERF_EVENT_IOC_ENABLE, 0);
	read_loses("with the tail mended", 0);
	munmap(data, size);
	read_loses("with the buffer unmapped", 1);
	close(on);
	read_loses("without the switch", 0);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: capture_events PMU_TYPE DEVICE");
	type = atoi(argv[1]);
	disk = open(argv[2], O_RDONLY | O_DIRECT);
	if (disk < 0)
		err(1, "%s", argv[2]);
	wrong_events();
	wrong_buffers();
	return 0;
}
