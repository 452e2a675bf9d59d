/* SPDX-License-Identifier: GPL-2.0 */
/* The directory of a history, as its recorder writes it. Each call may wait for the disk. */
#ifndef IOTALLY_STORE_H
#define IOTALLY_STORE_H

#include <sys/types.h>

#include "history/prune.h"
#include "util/output.h"

/**
 * struct store - the directory, and the segment that is being written
 * @directory: as the user named it
 * @directory_fd: what that name led to at the last look
 * @lock_fd: its file "lock"
 * @was_missing: the last look found another directory or none, and could not use it
 * @is_lost: nor could the one before, so the history cannot go on
 * @pruner: the limits
 * @segment: the open one
 * @inode: of its file
 * @content: a copy of the file
 * @size: of @content
 */
struct store {
	const char *directory;
	int directory_fd, lock_fd;
	bool was_missing, is_lost;
	struct pruner pruner;
	struct segment segment;
	ino_t inode;
	char *content;
	size_t size;
};

/* Create and lock @directory, or die. Returns the number of its last run, or 0. */
uint64_t store_open(struct store *store, const char *directory, struct pruner pruner);
void store_close(struct store *store);

/*
 * Add the @bytes of an entry, which begin the segment @new, or continue the open one if that
 * is NULL. Returns 0 once they would survive a power cut, or an errno. It may be tried again.
 */
int store_add(struct store *store, const struct segment *new, const struct buffer *bytes);

#endif /* IOTALLY_STORE_H */
