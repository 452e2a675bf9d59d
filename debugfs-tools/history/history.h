/* SPDX-License-Identifier: GPL-2.0 */
/* A history is a directory of entries. An entry is the text of a snapshot. */
#ifndef IOTALLY_HISTORY_H
#define IOTALLY_HISTORY_H

#include "history/span.h"

/* The wall clock was set if it has moved by this much more or less than the monotonic one. */
#define CLOCK_STEP_NS	1000000000LL

/* writer.c */
struct history_limits {
	/* Each is UINT64_MAX if there is no limit. */
	uint64_t keep_ns, max_bytes;
};

/* Create or continue the history in @directory, or die. Entries come every @interval_ns. */
struct history *history_open(const char *directory, struct history_limits limits,
			     uint64_t interval_ns);

/* Add an entry, and take over its @text. This never waits for the disk. */
void history_add(struct history *history, char *text);

/* Write what is left, and return whether every entry was stored. */
bool history_close(struct history *history);

/**
 * struct history_entry - reader.c
 * @path: its segment
 * @text: the snapshot
 * @interval_ns: how often the recorder meant to take a snapshot
 * @follows: no whole entry lies between it and the one that was visited before it
 */
struct history_entry {
	const char *path, *text;
	uint64_t interval_ns;
	bool follows;
};

typedef void entry_visitor(const struct history_entry *entry, void *data);

/*
 * Visit the entries at both ends of each interval that overlaps @span, in the order
 * that they were added. Damage is reported and skipped. Other failures are fatal.
 */
void history_read(const struct span *span, entry_visitor *visit, void *data);

/* Allocated: the last whole entry in @directory, or NULL if there is none. */
char *history_last_entry(const char *directory);

#endif /* IOTALLY_HISTORY_H */
