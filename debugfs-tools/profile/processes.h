/* SPDX-License-Identifier: GPL-2.0 */
/* What code each profiled process has mapped, followed through perf's records. */
#ifndef IOTALLY_PROCESSES_H
#define IOTALLY_PROCESSES_H

#include <linux/perf_event.h>

#include "profile/binaries.h"

#define COMMAND_SIZE	16

struct mapping {
	uint64_t start, end, offset;
	struct binary *binary;
	/* Set along with the process's unwinder. */
	uint64_t bias;
};

struct process {
	pid_t pid;
	unsigned int nr_threads;
	/* It ran before the first record, so nobody has counted its threads. */
	bool is_attached;
	/* Padded with NULs. */
	char command[COMMAND_SIZE];
	/* The file that it executed, or NULL. */
	struct binary *program;
	struct mapping *mappings;
	size_t nr_mappings;
	/* Made by unwind(), and dropped here when the mappings change. */
	Dwfl *unwinder;
};

/* Ask for the records that processes_update() needs. */
void processes_request(struct perf_event_attr *attr);

/* Takes records of any type, in time order. */
void processes_update(const struct perf_event_header *record);

/* A process that no record has told of has no mappings. */
struct process *process_get(pid_t pid);
void process_map(struct process *process, struct mapping mapping);
void processes_free(void);

/* Whether a record or a sample is of a process that is known, or tells of a child of one. */
bool processes_concern(const struct perf_event_header *record);

#endif /* IOTALLY_PROCESSES_H */
