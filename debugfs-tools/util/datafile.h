/* SPDX-License-Identifier: GPL-2.0 */
/* The file of a recording or a capture, which is written as the data comes. */
#ifndef IOTALLY_DATAFILE_H
#define IOTALLY_DATAFILE_H

#include "util/replace.h"

struct datafile {
	/* For messages. */
	const char *name;
	/* For write_all(). */
	int fd;
	/* Private. */
	const char *created;
	struct successor successor;
};

/*
 * Create @path for its owner alone, or die. "-" is standard output. It takes @force to
 * replace a file, which stays until datafile_close(). Until datafile_keep(), an exit
 * removes what was created.
 */
void datafile_open(struct datafile *file, const char *path, bool force);
void datafile_keep(void);

/*
 * Returns whether it @is_whole and has reached its disk, and explains the second failure.
 * Only then does it replace a file.
 */
bool datafile_close(struct datafile *file, bool is_whole);

#endif /* IOTALLY_DATAFILE_H */
