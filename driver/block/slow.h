/* SPDX-License-Identifier: GPL-2.0 */
/* The slow log: the latest I/Os that failed or took long. docs/slow.md describes it. */
#ifndef IOTALLY_BLOCK_SLOW_H
#define IOTALLY_BLOCK_SLOW_H

#include "block/account.h"
#include "export/files.h"

/**
 * struct iotally_slow_io - an entry of the log. It outlives its disk and its cgroup.
 * @seq: counts the entries of this load, from 1
 * @time_ns: CLOCK_MONOTONIC of its completion
 * @realtime_ns: CLOCK_REALTIME of the same
 * @id: of its device
 * @sector: IOTALLY_NO_SECTOR if it has none
 * @latency: negative if it is unknown
 * @wait: the same
 * @service: the same
 * @cgroup_id: of its cgroup
 * @cgroup: that one's directory, which the entry holds; NULL if it is the root or unknown
 * @bytes: its size, if @has_size
 * @queue: its hardware queue, or IOTALLY_NO_QUEUE
 * @op: an enum iotally_op
 * @status: how it ended
 * @has_size: false for a write whose data was quick, and whose flush afterwards was not
 * @has_cgroup: whether @cgroup tells the cgroup's path
 * @device: its device's name
 */
struct iotally_slow_io {
	u64 seq;
	u64 time_ns;
	u64 realtime_ns;
	unsigned long id;
	sector_t sector;
	s64 latency;
	s64 wait;
	s64 service;
	u64 cgroup_id;
	struct kernfs_node *cgroup;
	unsigned int bytes;
	int queue;
	u8 op;
	blk_status_t status;
	bool has_size;
	bool has_cgroup;
	char device[DISK_NAME_LEN];
};

#define IOTALLY_NO_SECTOR	((sector_t)-1)

/* The parameter slow_ms=. */
extern s64 iotally_slow_ns;

static __always_inline bool iotally_is_slow(s64 latency)
{
	return latency > iotally_slow_ns;
}

bool iotally_slow_awaits_end(struct iotally_disk *disk, const struct iotally_io *io);
void __iotally_slow_note(struct iotally_disk *disk, const struct iotally_io *io);

/* For probes. An I/O whose latency is unknown took at least its service time. */
static __always_inline void iotally_slow_note(struct iotally_disk *disk,
					      const struct iotally_io *io)
{
	if (unlikely(io->status || iotally_is_slow(max(io->latency, io->service)) ||
		     (io->latency < 0 && iotally_slow_awaits_end(disk, io))))
		__iotally_slow_note(disk, io);
}

/* Return the @seq of the newest entry, and how many entries have been @overwritten. */
u64 iotally_slow_count(u64 *overwritten);

/* Copy the newest entry up to @seq, if there is one. The caller owes kernfs_put(@io->cgroup). */
bool iotally_slow_get(u64 seq, struct iotally_slow_io *io);

/* Call this now and then, where it may sleep. */
void iotally_slow_tidy(void);

/* No probe is running. */
void iotally_slow_exit(void);

/* slow_file.c */
extern const struct iotally_source_file iotally_slow_file;

#endif /* IOTALLY_BLOCK_SLOW_H */
