// SPDX-License-Identifier: GPL-2.0
/* The directory of a history. Others may remove or change its files at any time. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "history/store.h"
#include "util/message.h"

#define LOCK_NAME	"lock"
#define WRITE_FLAGS	(O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

/* Anyone who can read the directory could lock that, and so keep the recorder out. */
static int lock_directory(struct store *store, bool may_create)
{
	int directory_fd, lock_fd, error;

	if (may_create && mkdir(store->directory, 0700) && errno != EEXIST)
		return errno;
	directory_fd = open(store->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory_fd < 0)
		return errno;
	lock_fd = openat(directory_fd, LOCK_NAME, WRITE_FLAGS | O_CREAT, 0600);
	error = lock_fd < 0 || flock(lock_fd, LOCK_EX | LOCK_NB) ? errno : 0;
	close(error ? lock_fd : store->lock_fd);
	close(error ? directory_fd : store->directory_fd);
	if (!error) {
		store->directory_fd = directory_fd;
		store->lock_fd = lock_fd;
	}
	return error;
}

static void say_not_locked(const struct store *store, int error)
{
	if (error == EWOULDBLOCK)
		say("another recorder is writing to %s: stop it, or choose another directory", store->directory);
	else
		say("cannot keep a history in %s: %s: that takes a directory, and a file '" LOCK_NAME "' in it, that you can write to",
		    store->directory, strerror(error));
}

uint64_t store_open(struct store *store, const char *directory, struct pruner pruner)
{
	struct segment *segments;
	ssize_t count;
	uint64_t run;
	int error;

	*store = (struct store){ .directory = directory, .directory_fd = -1, .lock_fd = -1, .pruner = pruner };
	error = lock_directory(store, true);
	if (error) {
		say_not_locked(store, error);
		exit(EXIT_FAILURE);
	}
	count = segment_list(directory, &segments);
	if (count < 0)
		die("cannot read %s: %m", directory);
	run = count ? segments[count - 1].run : 0;
	free(segments);
	return run;
}

void store_close(struct store *store)
{
	close(store->lock_fd);
	close(store->directory_fd);
	pruner_clear(&store->pruner);
	free(store->content);
}

/* Any other failure is the disk's, and a write will meet it too. */
static bool has_moved(const struct store *store)
{
	char *path = format_text("%s/" LOCK_NAME, store->directory);
	struct stat named, held;
	bool moved = stat(path, &named) ? errno == ENOENT || errno == ENOTDIR :
		     !fstat(store->lock_fd, &held) && (named.st_dev != held.st_dev || named.st_ino != held.st_ino);

	free(path);
	return moved;
}

/* Whoever removed the directory has until the next entry to make it again. */
static int follow_directory(struct store *store)
{
	int error = has_moved(store) ? lock_directory(store, store->was_missing) : 0;

	store->is_lost = error && store->was_missing && error != ENOSPC && error != EDQUOT;
	store->was_missing = error;
	if (store->is_lost)
		say_not_locked(store, error);
	return error;
}

/*
 * A history tells what others do, as the module's files would. It is shared with the group
 * only where the directory was set up for that: open to the group, and closed to the rest.
 */
static mode_t segment_mode(const struct store *store)
{
	struct stat st;

	return !fstat(store->directory_fd, &st) && (st.st_mode & 0047) == 0040 ? 0640 : 0600;
}

static int write_at(int fd, const struct buffer *bytes, size_t offset)
{
	ssize_t written = 0;

	for (size_t done = 0; written >= 0 && done < bytes->size; done += written)
		written = pwrite(fd, bytes->data + done, bytes->size - done, offset + done);
	return written < 0 || fdatasync(fd) ? errno : 0;
}

static void copy_at(struct store *store, const struct buffer *bytes, size_t offset)
{
	store->content = allocated(realloc(store->content, offset + bytes->size));
	memcpy(store->content + offset, bytes->data, bytes->size);
}

static int begin_segment(struct store *store, const struct segment *new, const struct buffer *bytes)
{
	struct stat st;
	int fd, error;

	prune(&store->pruner, store->directory, store->directory_fd, new, bytes->size);
	fd = openat(store->directory_fd, new->name, WRITE_FLAGS | O_CREAT | O_TRUNC, segment_mode(store));
	if (fd < 0)
		return errno;
	error = write_at(fd, bytes, 0) ?: fsync(store->directory_fd) || fstat(fd, &st) ? errno : 0;
	close(fd);
	if (error) {
		unlinkat(store->directory_fd, new->name, 0);
		return error;
	}
	copy_at(store, bytes, 0);
	store->size = bytes->size;
	store->segment = *new;
	store->inode = st.st_ino;
	return 0;
}

/* The entry makes no sense without those before it, so it goes whole into a new segment. */
static int begin_anew(struct store *store, const struct buffer *bytes)
{
	const struct segment old = store->segment;
	struct segment_summary summary;
	struct buffer whole;
	struct segment new;
	int error;

	copy_at(store, bytes, store->size);
	summary = segment_sum_up(allocated(fmemopen(store->content, store->size + bytes->size, "r")));
	new = segment_named(old.run, entry_number(allocated(summary.last), " realtime_ns="));
	segment_put_header(buffer_open(&whole), summary.interval_ns);
	segment_put_entry(whole.file, "", summary.last);
	buffer_close(&whole);
	error = begin_segment(store, &new, &whole);
	if (!error)
		say("%s/%s is gone or was changed: going on in a new file", store->directory, old.name);
	free(whole.data);
	free(summary.last);
	return error;
}

static int continue_segment(struct store *store, const struct buffer *bytes)
{
	int fd = openat(store->directory_fd, store->segment.name, WRITE_FLAGS), error;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || st.st_ino != store->inode || (size_t)st.st_size != store->size) {
		close(fd);
		return begin_anew(store, bytes);
	}
	error = write_at(fd, bytes, store->size);
	/* Readers take a torn entry for a cut one, should this fail as well. */
	if (error && ftruncate(fd, store->size))
		error = errno;
	close(fd);
	if (!error) {
		copy_at(store, bytes, store->size);
		store->size += bytes->size;
	}
	return error;
}

int store_add(struct store *store, const struct segment *new, const struct buffer *bytes)
{
	return follow_directory(store) ?: new ? begin_segment(store, new, bytes) : continue_segment(store, bytes);
}
