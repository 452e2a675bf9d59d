/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that iotally trace prints. */
#ifndef IOTALLY_TRACE_FORMAT_H
#define IOTALLY_TRACE_FORMAT_H

#include <stdint.h>
#include <stdio.h>

/* The fields of iotally:iotally_complete, and when it fired. */
struct completion {
	uint64_t time_ns, realtime_ns;
	uint64_t id, sector;
	/* Negative where they are not known. */
	int64_t latency_ns, wait_ns, service_ns;
	int32_t queue;
	uint32_t bytes;
	int32_t status;
	char op[8];
	char device[32];
	/* Who submitted it. Where that is not known, these are 0, empty and NULL. */
	uint64_t cgroup_id;
	int32_t pid;
	char comm[16];
	const char *cgroup;
};

struct trace_format {
	/* May be NULL. */
	void (*heading)(FILE *out);
	void (*completion)(const struct completion *io, FILE *out);
	void (*lost)(uint64_t count, FILE *out);
};

extern const struct trace_format trace_text, trace_json;

#endif /* IOTALLY_TRACE_FORMAT_H */
