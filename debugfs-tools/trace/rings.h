/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every hit of a trace event, from one perf ring buffer for each CPU, merged in
 * time order. Every failure is fatal.
 */
#ifndef IOTALLY_RINGS_H
#define IOTALLY_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct rings;

/**
 * struct rings_request - what to sample
 * @attr: the caller's part. Its config is the trace event; of the fields that
 *	precede the time in a sample, it may ask only for PERF_SAMPLE_TID.
 * @pid: a task, 0 for the caller, or -1 for all
 * @filter: for the kernel, or NULL
 * @size: the bytes of each ring, a power of two
 * @may_shrink: @size is only a wish, which yields to many CPUs and to little memory
 * @handle: gets each record in one piece, aligned to 8 bytes and valid for the call
 * @context: for @handle
 */
struct rings_request {
	struct perf_event_attr attr;
	pid_t pid;
	const char *filter;
	size_t size;
	bool may_shrink;
	void (*handle)(void *context, const struct perf_event_header *record);
	void *context;
};

/* The events are disabled at first. Their times are CLOCK_MONOTONIC. */
struct rings *rings_open(const struct rings_request *request);
void rings_close(struct rings *rings);
void rings_enable(struct rings *rings);

/*
 * An event for all tasks ends when its CPU goes offline, as in a suspend. Give
 * each CPU that has come online since an enabled event, and tell the user.
 */
void rings_follow_cpus(struct rings *rings);

/* Sleep until a ring begins to fill, a signal arrives or the time is up. */
void rings_wait(struct rings *rings, int milliseconds);

/*
 * Handle the records that are older than this call. A record always follows those
 * that had been written when it was stamped. With @strict, it follows all that
 * were stamped earlier, which costs a sleep of some milliseconds.
 */
void rings_deliver(struct rings *rings, bool strict);

/* Disable the events, and handle all that is left. */
void rings_finish(struct rings *rings);

struct rings_totals {
	/* Hits that passed the filter. */
	uint64_t hits;
	/* Records of any type that found their ring full. */
	uint64_t lost;
};

struct rings_totals rings_totals(const struct rings *rings);

/* Set the size of each ring from the argument of --buffer, or die of wrong usage. */
void rings_parse_size(struct rings_request *request, const char *text);

#endif /* IOTALLY_RINGS_H */
