// SPDX-License-Identifier: GPL-2.0
/* Replace a file atomically. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "metrics/replace.h"
#include "util/message.h"

/* Give @fd the access of the file that it replaces, or else that of a new file. */
static int set_access(int fd, const char *path)
{
	mode_t mask = umask(0);
	struct stat old, new;

	umask(mask);
	if (stat(path, &old))
		return fchmod(fd, DEFFILEMODE & ~mask);
	if (fstat(fd, &new))
		return -1;
	/* Only where it changes something: systemd ends a confined service that calls it. */
	if ((new.st_uid != old.st_uid || new.st_gid != old.st_gid) &&
	    fchown(fd, geteuid() ? (uid_t)-1 : old.st_uid, old.st_gid) && errno != EPERM)
		return -1;
	return fchmod(fd, old.st_mode & DEFFILEMODE);
}

static int write_whole(int fd, const char *data, size_t size)
{
	for (ssize_t done; size; data += done, size -= done) {
		done = write(fd, data, size);
		if (done < 0)
			return -1;
	}
	return 0;
}

/*
 * The temporary name does not end in .prom, so node_exporter passes over it.
 * There is no fsync: after a crash the values are void anyway.
 */
char *replace_file(const char *path, const struct buffer *content)
{
	char *real = realpath(path, NULL), *error = NULL;
	const char *target = real ?: path;
	char *temporary = format_text("%s.XXXXXX", target);
	sigset_t all, before;
	int fd;

	/* No signal may leave the temporary file behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	fd = mkstemp(temporary);
	if (fd < 0) {
		error = format_text("cannot create a file beside %s: %m: %s", path, errno == ENOENT ?
				    "create its directory" : "choose a directory that you can write to");
	} else {
		int failed = set_access(fd, target) || write_whole(fd, content->data, content->size);

		if (close(fd) || failed || rename(temporary, target)) {
			error = format_text("cannot write %s, which is left as it was: %m", path);
			unlink(temporary);
		}
	}
	/* A file that is too large is a failure like any other. */
	sigaddset(&before, SIGXFSZ);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(temporary);
	free(real);
	return error;
}
