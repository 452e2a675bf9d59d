// SPDX-License-Identifier: GPL-2.0
/* Replace a file atomically. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/message.h"
#include "util/replace.h"
#include "util/stop.h"

/* It does not end in .prom, so node_exporter passes over the file. */
#define SUFFIX	".part-XXXXXX"

/* Up to and with the last slash. */
static int directory_length(const char *path)
{
	return basename(path) - path;
}

/* Allocated. Unlike realpath(), it follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
	char *target = format_text("%s", path), text[PATH_MAX];
	ssize_t size;

	for (int i = 0; i < MAXSYMLINKS && (size = readlink(target, text, sizeof(text))) > 0; i++) {
		char *link = target;

		target = format_text("%.*s%.*s", *text == '/' ? 0 : directory_length(link), link, (int)size, text);
		free(link);
	}
	return target;
}

char *successor_create(struct successor *successor, const char *path)
{
	successor->target = follow_links(path);
	successor->temporary = format_text("%.*s" SUFFIX,
					   directory_length(successor->target) + NAME_MAX - (int)strlen(SUFFIX),
					   successor->target);
	successor->fd = mkostemp(successor->temporary, O_CLOEXEC);
	if (successor->fd >= 0)
		return NULL;
	return format_text("cannot write %s, for want of a new file beside it: %m: %s", path,
			   errno == ENOENT ? "create its directory" : "choose a directory that you can write to");
}

void successor_free(struct successor *successor)
{
	free(successor->temporary);
	free(successor->target);
}

bool sync_data(int fd)
{
	return !fsync(fd) || errno == EINVAL;
}

/* A directory that may be written but not read cannot be synced. */
bool sync_name(const char *path)
{
	char *directory = format_text("%.*s.", directory_length(path), path);
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool done = fd < 0 ? errno == EACCES : sync_data(fd);

	if (fd >= 0)
		close(fd);
	free(directory);
	return done;
}

/* Give @fd the access of the file that it replaces, or else that of a new file. */
static bool set_access(int fd, const char *path, mode_t allowed)
{
	mode_t mask = umask(0);
	struct stat old, new;

	umask(mask);
	if (stat(path, &old))
		return !fchmod(fd, allowed & ~mask) || errno == EPERM;
	if (fstat(fd, &new))
		return false;
	/* Only where it changes something: systemd ends a confined service that calls it. */
	if ((new.st_uid != old.st_uid || new.st_gid != old.st_gid) &&
	    fchown(fd, geteuid() ? (uid_t)-1 : old.st_uid, old.st_gid) && errno != EPERM)
		return false;
	/* FAT has no modes. */
	return !fchmod(fd, old.st_mode & allowed) || errno == EPERM;
}

static char *fill_and_rename(const struct successor *new, const char *path, const struct buffer *content,
			     unsigned int flags)
{
	bool whole = set_access(new->fd, new->target, flags & REPLACE_PRIVATE ? 0600 : DEFFILEMODE) &&
		     write_all(new->fd, content->data, content->size) &&
		     (!(flags & REPLACE_SYNC) || sync_data(new->fd));
	char *error;

	if (close(new->fd) || !whole || rename(new->temporary, new->target)) {
		error = format_text("cannot write %s, which is left as it was: %m", path);
		unlink(new->temporary);
		return error;
	}
	return flags & REPLACE_SYNC && !sync_name(new->target) ? format_text("cannot write %s: %m", path) : NULL;
}

char *replace_file(const char *path, const struct buffer *content, unsigned int flags)
{
	struct successor successor;
	sigset_t all, before;
	char *error;

	/* No signal may leave the temporary file behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	error = successor_create(&successor, path) ?: fill_and_rename(&successor, path, content, flags);
	/* A file that is too large is a failure like any other. */
	sigaddset(&before, SIGXFSZ);
	sigprocmask(SIG_SETMASK, &before, NULL);
	successor_free(&successor);
	return error;
}
