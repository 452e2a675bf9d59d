/* SPDX-License-Identifier: GPL-2.0 */
/* The module's trace events, as tracefs describes them. Every failure is fatal. */
#ifndef IOTALLY_TRACEPOINT_H
#define IOTALLY_TRACEPOINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A field of the event, and the member of the reader's own struct that receives it. */
struct tracepoint_field {
	const char *name;
	size_t size, to;
	/* Where the running kernel has it. */
	size_t from;
};

#define TRACEPOINT_FIELD(type, member)						\
	{ .name = #member, .size = sizeof(((type *)0)->member), .to = offsetof(type, member) }

/* Locate @fields, which end with an empty one, and return perf's config for the event. */
uint64_t tracepoint_find(const char *name, struct tracepoint_field *fields);

/* Copy the fields from the raw data of a sample, which need not be aligned. */
void tracepoint_decode(const struct tracepoint_field *fields, const char *raw, void *result);

#endif /* IOTALLY_TRACEPOINT_H */
