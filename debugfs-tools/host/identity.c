// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the serial number of a virtio disk sends it a command, and sleeps
 * uninterruptibly until the answer. The tools matter most when a disk hangs, so
 * a child process asks, and is left behind if it takes too long.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/identity.h"
#include "source/disk.h"
#include "util/message.h"
#include "util/units.h"

/* Together they stay well within the 10 s that Prometheus allows a scrape. */
#define PATIENCE_MS	1500
#define MAX_ATTEMPTS	3

struct inquiry {
	struct identity *entries;
	const struct iotally_device *const *devices;
	/* The indexes of the devices to ask. */
	size_t *queue;
	size_t answered, count;
};

/* A hung or frozen disk would only leave one more process stuck. */
static bool would_block(const struct iotally_device *device)
{
	bool seems_hung = oldest_io_ns(device) > PATIENCE_MS * (NSEC_PER_SEC / 1000) ||
			  value_of(device, WHOLE_DEVICE, DISK_FROZEN) > 0;

	return seems_hung && iotally_device_serial_may_block(device);
}

static bool is_readable(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, timeout_ms) > 0;
}

static void close_overdue(struct identity *entry)
{
	if (entry->overdue >= 0)
		close(entry->overdue);
	entry->overdue = -1;
}

static void forget(struct identity *entry)
{
	close_overdue(entry);
	free(entry->model);
	free(entry->serial);
	free(entry->wwid);
}

/* One packet for each device: the model and the serial number, each with its NUL. */
static __noreturn void answer(const struct inquiry *inquiry, int fd)
{
	/* Whoever reads a stream of the parent's must not wait for this process too. */
	if (dup2(fd, STDIN_FILENO) < 0)
		_exit(EXIT_FAILURE);
	closefrom(STDIN_FILENO + 1);

	for (size_t i = inquiry->answered; i < inquiry->count; i++) {
		const struct iotally_device *device = inquiry->devices[inquiry->queue[i]];
		char packet[PIPE_BUF];
		int size = snprintf(packet, sizeof(packet), "%.1024s%c%.1024s",
				    iotally_device_model(device) ?: "", '\0',
				    iotally_device_serial(device) ?: "");

		if (write(STDIN_FILENO, packet, size + 1) < 0)
			break;
	}
	_exit(EXIT_SUCCESS);
}

/* Ask the devices in turn, until one does not answer. It is then passed over. */
static void inquire(struct inquiry *inquiry)
{
	int ends[2];

	if (pipe2(ends, O_DIRECT))
		return;
	/* Children are never waited for, and must not linger as zombies. */
	signal(SIGCHLD, SIG_IGN);
	if (!fork())
		answer(inquiry, ends[1]);
	close(ends[1]);

	while (inquiry->answered < inquiry->count) {
		struct identity *entry = &inquiry->entries[inquiry->queue[inquiry->answered++]];
		char packet[PIPE_BUF];

		if (!is_readable(ends[0], PATIENCE_MS)) {
			entry->overdue = ends[0];
			return;
		}
		if (read(ends[0], packet, sizeof(packet)) <= 0)
			break;
		entry->model = allocated(strdup(packet));
		entry->serial = allocated(strdup(packet + strlen(packet) + 1));
	}
	close(ends[0]);
}

/* A volume may get its UUID after it has appeared, and an md device may take up another array. */
static void read_wwid(struct identity *entry, const struct iotally_device *device)
{
	const char *layer = iotally_device_attr(device, "layer") ?: "", *wwid;

	if (strcmp(layer, "md") && (entry->wwid || (entry->model && strcmp(layer, "dm"))))
		return;
	wwid = iotally_device_wwid(device);
	free(entry->wwid);
	entry->wwid = wwid ? allocated(strdup(wwid)) : NULL;
}

/* Both are in the order of ids. What is not taken over belongs to devices that are gone. */
static void take_over(struct identity *entries, size_t count, struct identity_cache *cache)
{
	size_t at = 0;

	for (struct identity *old = cache->entries; old < cache->entries + cache->count; old++) {
		while (at < count && entries[at].id < old->id)
			at++;
		if (at < count && entries[at].id == old->id)
			entries[at] = *old;
		else
			forget(old);
	}
	cache->count = 0;
}

void identity_cache_update(struct identity_cache *cache, const struct iotally_snapshot *snapshot,
			   const struct iotally_device *const *devices, size_t count)
{
	struct identity *entries = allocated(calloc(count + 1, sizeof(*entries)));
	struct inquiry inquiry = { .entries = entries, .devices = devices };
	const char *load = iotally_snapshot_load(snapshot);

	for (size_t i = 0; i < count; i++)
		entries[i] = (struct identity){ .id = iotally_device_id(devices[i]), .overdue = -1 };
	if (cache->load && !strcmp(cache->load, load))
		take_over(entries, count, cache);
	identity_cache_free(cache);
	*cache = (struct identity_cache){ allocated(strdup(load)), entries, count };

	inquiry.queue = allocated(calloc(count + 1, sizeof(*inquiry.queue)));
	for (size_t i = 0; i < count; i++) {
		struct identity *entry = &entries[i];

		read_wwid(entry, devices[i]);
		if (entry->overdue >= 0 && is_readable(entry->overdue, 0))
			close_overdue(entry);
		if (!entry->model && entry->overdue < 0 && !would_block(devices[i]))
			inquiry.queue[inquiry.count++] = i;
	}
	for (int attempt = 0; attempt < MAX_ATTEMPTS && inquiry.answered < inquiry.count; attempt++)
		inquire(&inquiry);
	free(inquiry.queue);
}

static int compare_id(const void *id, const void *entry)
{
	uint64_t a = *(const uint64_t *)id, b = ((const struct identity *)entry)->id;

	return (a > b) - (a < b);
}

const struct identity *identity_find(const struct identity_cache *cache,
				     const struct iotally_device *device)
{
	uint64_t id = iotally_device_id(device);

	return bsearch(&id, cache->entries, cache->count, sizeof(*cache->entries), compare_id);
}

void identity_cache_free(struct identity_cache *cache)
{
	for (size_t i = 0; i < cache->count; i++)
		forget(&cache->entries[i]);
	free(cache->entries);
	free(cache->load);
}
