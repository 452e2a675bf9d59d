/* SPDX-License-Identifier: GPL-2.0 */
/* One I/O or wait that has ended, as the slow log, capture and the trace event see it. */
#ifndef IOTALLY_EVENTS_EVENT_H
#define IOTALLY_EVENTS_EVENT_H

#include <linux/jump_label.h>
#include <linux/sched.h>

#include "core/device.h"

/* Files and captures hold these numbers, and the disks' table has its rows in this order. */
enum iotally_op {
	IOTALLY_READ,
	IOTALLY_WRITE,
	IOTALLY_DISCARD,
	IOTALLY_FLUSH,
	IOTALLY_NR_OPS
};

extern const char iotally_op_names[IOTALLY_NR_OPS][8];

#define IOTALLY_UNTIMED		(-1LL)
#define IOTALLY_NO_QUEUE	(-1)

/* As long as a disk's name. Longer names are cut. */
#define IOTALLY_EVENT_NAME_LEN	32

/* A @pid of 0 is unknown, and then @comm is empty. */
struct iotally_submitter {
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

/**
 * struct iotally_event - what a source says of one I/O or wait
 * @latency: or %IOTALLY_UNTIMED
 * @wait: the same
 * @service: the same
 * @sector: its first, or 0 without @has_sector
 * @cgroup: the directory of its cgroup, which the source holds; NULL for the root
 * @bytes: its size, or 0 without @has_size
 * @queue: its hardware queue, or %IOTALLY_NO_QUEUE
 * @error: 0, or a negative errno
 * @op: an &enum iotally_op
 * @has_sector: it is at a place on its device
 * @has_size: its size is known
 */
struct iotally_event {
	s64 latency;
	s64 wait;
	s64 service;
	u64 sector;
	struct kernfs_node *cgroup;
	unsigned int bytes;
	int queue;
	int error;
	u8 op;
	bool has_sector;
	bool has_size;
};

/*
 * tracing.c calls @serve with true when someone begins to trace, and with false when all
 * have ended, so that sources note submitters only then. It may sleep, and fail to begin.
 */
void iotally_tracing_init(int (*serve)(bool tracing));
void iotally_tracing_exit(void);
bool iotally_tracing_is_served(void);

/* Called by the trace event as it gets its first user, and loses its last. */
int iotally_tracing_begins(void);
void iotally_tracing_ends(void);

/* capture.c */
DECLARE_STATIC_KEY_FALSE(iotally_capture_key);

static __always_inline bool iotally_is_capturing(void)
{
	return static_branch_unlikely(&iotally_capture_key);
}

/* For probes: once for each I/O, as for the trace event. */
void iotally_capture(const struct iotally_device *dev, const struct iotally_event *io);

int iotally_capture_init(void);
void iotally_capture_exit(void);

#endif /* IOTALLY_EVENTS_EVENT_H */
