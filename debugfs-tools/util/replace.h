/* SPDX-License-Identifier: GPL-2.0 */
/* Replace a file so that a reader sees all of the old content, or all of the new. */
#ifndef IOTALLY_REPLACE_H
#define IOTALLY_REPLACE_H

#include "util/output.h"

/* A new file beside the one that it will replace. Both names are allocated. */
struct successor {
	char *target, *temporary;
	int fd;
};

/*
 * Create a private successor of @path, or of what that links to. Returns NULL, or an
 * allocated message. Either way it is for successor_free(), which leaves the files alone.
 */
char *successor_create(struct successor *successor, const char *path);
void successor_free(struct successor *successor);

/* These return whether the data, or the name, has reached its disk. A pipe has none. */
bool sync_data(int fd);
bool sync_name(const char *path);

enum replace_flags {
	/* Only the owner may read it. Without this it has the old file's mode, or the umask's. */
	REPLACE_PRIVATE = 1,
	/* Wait for the disk. */
	REPLACE_SYNC = 2,
};

/* Returns NULL, or an allocated message. */
char *replace_file(const char *path, const struct buffer *content, unsigned int flags);

#endif /* IOTALLY_REPLACE_H */
