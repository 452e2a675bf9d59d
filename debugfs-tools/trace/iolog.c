// SPDX-License-Identifier: GPL-2.0
/* An iolog for fio. The last I/O to complete can be the first that was submitted, so all are kept. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/disk.h"
#include "trace/iolog.h"
#include "util/message.h"

#define SECTOR_SIZE	512
/* fio allocates the largest size for each I/O of its depth, even for a discard. */
#define MAX_PIECE	(4U << 20)
/* Nothing can be opened or created below /dev/null, so fio needs the user's target. */
#define NOWHERE		"/dev/null/needs--replay_redirect/"

struct iolog_action {
	uint64_t submitted_ns, serial, sector;
	const char *device;
	uint32_t bytes;
	enum operation operation;
};

static const char *const verbs[NR_OPERATIONS] = {
	[OP_READ] = "read", [OP_WRITE] = "write", [OP_DISCARD] = "trim", [OP_FLUSH] = "sync",
};

/* fio will open this path, so a file from elsewhere must not lead it out of /dev. */
static bool is_disk_name(const char *name)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.!";

	return *name && !name[strspn(name, allowed)] && !strstr(name, "..");
}

/* Devices that had one name in turn are one file to fio. */
static const struct capture_name *add_device(struct iolog *log, const struct completion *io)
{
	const struct capture_name *name = capture_names_add(&log->names, io->id, io->device, true);

	for (char *slash = name->text; (slash = strchr(slash, '!'));)
		*slash = '/';
	for (size_t i = 0; i < log->nr_devices; i++)
		if (!strcmp(log->devices[i], name->text))
			return name;
	log->devices = allocated(reallocarray(log->devices, log->nr_devices + 1, sizeof(*log->devices)));
	log->devices[log->nr_devices++] = name->text;
	return name;
}

/* Without a latency, go by as much of it as is known. */
static uint64_t submitted_ns(const struct completion *io)
{
	uint64_t took = io->latency_ns;

	if (io->latency_ns < 0)
		took = (uint64_t)MAX(io->wait_ns, 0) + MAX(io->service_ns, 0);
	return io->time_ns - MIN(took, io->time_ns);
}

bool iolog_add(struct iolog *log, const struct completion *io)
{
	const struct capture_name *device = capture_names_find(&log->names, io->id);
	enum operation operation = OP_READ;

	while (operation < OP_FLUSH && strcmp(io->op, operation_names[operation]))
		operation++;
	/* The empty write that carries a flush comes back with the sync. */
	if (!io->bytes && operation != OP_FLUSH)
		return true;
	if (io->sector > INT64_MAX / SECTOR_SIZE || (!device && !is_disk_name(io->device)))
		return false;
	if (log->nr_actions == log->room) {
		log->room = 2 * log->room ?: 1024;
		log->actions = allocated(reallocarray(log->actions, log->room, sizeof(*log->actions)));
	}
	log->actions[log->nr_actions] = (struct iolog_action){
		.submitted_ns = submitted_ns(io),
		.serial = log->nr_actions,
		.sector = io->sector,
		.device = (device ?: add_device(log, io))->text,
		.bytes = io->bytes,
		.operation = operation,
	};
	log->nr_actions++;
	log->has_writes |= operation == OP_WRITE;
	log->has_discards |= operation == OP_DISCARD;
	return true;
}

static int by_submission(const void *left, const void *right)
{
	const struct iolog_action *a = left, *b = right;

	return (a->submitted_ns > b->submitted_ns) - (a->submitted_ns < b->submitted_ns) ?:
	       (a->serial > b->serial) - (a->serial < b->serial);
}

static bool destroys(enum operation operation)
{
	return operation == OP_WRITE || operation == OP_DISCARD;
}

/* Returns the number of lines. */
static size_t print_action(const struct iolog_action *action, const char *directory, uint64_t us, FILE *out)
{
	uint32_t left = action->bytes;
	size_t count = 0;

	do {
		fprintf(out, "%" PRIu64 " %s%s %s %" PRIu64 " %" PRIu32 "\n", us, directory, action->device,
			verbs[action->operation], action->sector * SECTOR_SIZE + (action->bytes - left),
			MIN(left, MAX_PIECE));
		left -= MIN(left, MAX_PIECE);
		count++;
	} while (left);
	return count;
}

size_t iolog_print(struct iolog *log, FILE *out)
{
	const char *directory = log->has_writes || log->has_discards ? NOWHERE : "/dev/";
	size_t nr_lines = 1 + 3 * log->nr_devices;
	uint64_t us = 0;

	if (log->nr_actions)
		qsort(log->actions, log->nr_actions, sizeof(*log->actions), by_submission);
	fputs("fio version 3 iolog\n", out);
	for (size_t i = 0; i < log->nr_devices; i++)
		fprintf(out, "0 %s%s add\n0 %s%s open\n", directory, log->devices[i], directory, log->devices[i]);
	for (size_t i = 0; i < log->nr_actions; i++) {
		const struct iolog_action *action = &log->actions[i];
		uint64_t before_us = us;

		/* fio does not wait after a time of 0. */
		us = 1 + (action->submitted_ns - log->actions->submitted_ns) / 1000;
		/*
		 * When fio skips a line, as for --readonly, it drops the wait before it too.
		 * To open a redirected file again does nothing but wait.
		 */
		if (i && us != before_us && destroys(action->operation)) {
			fprintf(out, "%" PRIu64 " %s%s open\n", us, directory, action->device);
			nr_lines++;
		}
		nr_lines += print_action(action, directory, us, out);
	}
	for (size_t i = 0; i < log->nr_devices; i++)
		fprintf(out, "%" PRIu64 " %s%s close\n", us, directory, log->devices[i]);
	return nr_lines;
}

void iolog_clear(struct iolog *log)
{
	capture_names_clear(&log->names);
	free(log->devices);
	free(log->actions);
	*log = (struct iolog){};
}
