/* SPDX-License-Identifier: GPL-2.0 */
/* The files of a history. docs/history.md defines their names and their format. */
#ifndef IOTALLY_SEGMENT_H
#define IOTALLY_SEGMENT_H

#include <stdio.h>

#include "util/units.h"

/* No snapshot is later than this after its segment's first. Readers rely on it. */
#define MAX_SEGMENT_NS	(600 * NSEC_PER_SEC)

/* A run lasts until the recorder ends or the clock is set, so its times ascend. */
struct segment {
	uint64_t run, start_ns;
	char name[64];
};

struct segment segment_named(uint64_t run, uint64_t start_ns);

/* Allocated: the segments in @directory, oldest first. Returns their number, or -1. */
ssize_t segment_list(const char *directory, struct segment **segments);

void segment_put_header(FILE *out, uint64_t interval_ns);

/* Write the entry for @text. @old is the text of the entry before it, or "". */
void segment_put_entry(FILE *out, const char *old, const char *text);

/* False if the header is damaged or cut short. An unknown version is fatal. */
bool segment_get_header(FILE *in, const char *path, uint64_t *interval_ns);

/* Allocated: the text of the next entry, or NULL if that is damaged or cut short. */
char *segment_get_entry(FILE *in, const char *old);

/* The number after the first @key in the text of an entry, such as " time_ns=". */
uint64_t entry_number(const char *text, const char *key);

#endif /* IOTALLY_SEGMENT_H */
