/* SPDX-License-Identifier: GPL-2.0 */
/* A history is a directory of entries. An entry is the text of a snapshot. */
#ifndef IOTALLY_HISTORY_H
#define IOTALLY_HISTORY_H

#include <iotally.h>

#include "history/span.h"

/* The wall clock was set if it has moved by this much more or less than the monotonic one. */
#define CLOCK_STEP_NS	1000000000LL

/* writer.c */

/* A block each for the open segment and for one before it. */
#define MIN_HISTORY_BYTES	(8 << 10)

struct history_limits {
	/* Each is UINT64_MAX if there is no limit. */
	uint64_t keep_ns, max_bytes;
};

/* Create or continue the history in @directory, or die. Entries come every @interval_ns. */
struct history *history_open(const char *directory, struct history_limits limits,
			     uint64_t interval_ns);

/*
 * Add an entry, and take over its @text. This never waits for the disk. Returns false once
 * the directory is gone for good.
 */
bool history_add(struct history *history, char *text);

/* Write what is left, and return whether every entry was stored. */
bool history_close(struct history *history);

/**
 * struct history_entry - reader.c
 * @path: its segment
 * @snapshot: for the visitor to free
 * @interval_ns: how often the recorder meant to take a snapshot
 * @follows: it ends an interval that the one that was visited before it began
 */
struct history_entry {
	const char *path;
	struct iotally_snapshot *snapshot;
	uint64_t interval_ns;
	bool follows;
};

typedef void entry_visitor(const struct history_entry *entry, void *data);

/*
 * Visit the entries at both ends of each interval that overlaps @span, in the order
 * that they were added. A file that cannot be read is named and skipped. It is fatal
 * only if nothing else was read.
 */
void history_read(const struct span *span, entry_visitor *visit, void *data);

/* Allocated: the last whole entry in @directory, or NULL if there is none. */
char *history_last_entry(const char *directory);

#endif /* IOTALLY_HISTORY_H */
