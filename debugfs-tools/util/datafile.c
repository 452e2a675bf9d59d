// SPDX-License-Identifier: GPL-2.0
/* The file of a recording or a capture. Like the module's files, it tells what others do. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/datafile.h"
#include "util/destination.h"
#include "util/message.h"

/* A file that has nothing worth keeping, and would block the corrected command. */
static const char *leftover;

static void remove_leftover(void)
{
	if (leftover)
		unlink(leftover);
}

/* A file that is too large must be an error of write(). SIG_IGN would pass to a command. */
static void survive(int signal __maybe_unused)
{
}

static void create(struct datafile *file, const char *path, bool force)
{
	char *error;

	file->created = path;
	file->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file->fd >= 0)
		return;
	if (errno == EEXIST && !force)
		die("%s exists: choose another name, or replace it with --force", path);
	if (errno != EEXIST || (access(path, W_OK) && errno != ENOENT))
		die("cannot write %s: %m", path);
	error = successor_create(&file->successor, path);
	if (error)
		die("%s", error);
	file->created = file->successor.temporary;
	file->fd = file->successor.fd;
}

void datafile_open(struct datafile *file, const char *path, bool force)
{
	*file = (struct datafile){
		.name = strcmp(path, "-") ? path : "the output",
		.fd = destination_open_stream(path),
	};
	if (signal(SIGXFSZ, survive) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
	if (file->fd < 0)
		create(file, path, force);
	leftover = file->created;
	atexit(remove_leftover);
}

void datafile_keep(void)
{
	leftover = NULL;
}

bool datafile_close(struct datafile *file, bool is_whole)
{
	const char *target = file->successor.target;
	bool synced = sync_data(file->fd), done = !close(file->fd) && synced && is_whole;
	bool replaced = done && target && !rename(file->created, target);

	done = done && (!target || replaced) && (!file->created || sync_name(file->created));
	if (is_whole && !done)
		say("cannot write %s: %m: store the data on another disk", file->name);
	if (target && !replaced && !leftover)
		say("%s is left as it was, and what was written is in %s", file->name, file->created);
	remove_leftover();
	leftover = NULL;
	successor_free(&file->successor);
	return done;
}
