// SPDX-License-Identifier: GPL-2.0
/* Output into memory, and from there into the file of a report. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/destination.h"
#include "util/message.h"
#include "util/output.h"
#include "util/replace.h"
#include "util/stop.h"

FILE *buffer_open(struct buffer *buffer)
{
	buffer->file = allocated(open_memstream(&buffer->data, &buffer->size));
	__fsetlocking(buffer->file, FSETLOCKING_BYCALLER);
	return buffer->file;
}

char *buffer_close(struct buffer *buffer)
{
	bool failed = ferror(buffer->file);

	return allocated(fclose(buffer->file) || failed ? NULL : buffer->data);
}

static char *objection(const struct output *output)
{
	return output->force ? NULL : destination_objection(output->path);
}

/* Find out before the work what would otherwise fail after it. */
static void try_file(const struct output *output)
{
	struct successor trial;
	char *error;

	if (access(output->path, W_OK) && errno != ENOENT)
		die("cannot write %s: %m", output->path);
	error = objection(output) ?: successor_create(&trial, output->path);
	if (error)
		die("%s", error);
	close(trial.fd);
	unlink(trial.temporary);
	successor_free(&trial);
}

void output_open(struct output *output, const char *path, bool force)
{
	*output = (struct output){
		.path = !path ? "the report" : strcmp(path, "-") ? path : "the output",
		.force = force,
		.fd = path ? destination_open_stream(path) : STDERR_FILENO,
	};
	if (output->fd < 0)
		try_file(output);
}

FILE *output_begin(struct output *output)
{
	return buffer_open(&output->content);
}

/* The measured command may have stored something under that name meanwhile. */
static char *deliver(struct output *output)
{
	buffer_close(&output->content);
	if (output->fd < 0)
		return objection(output) ?: replace_file(output->path, &output->content, REPLACE_SYNC);
	if (write_all(output->fd, output->content.data, output->content.size))
		return NULL;
	return format_text("cannot write %s: %m", output->path);
}

bool output_close(struct output *output)
{
	char *error = output->content.file ? deliver(output) : NULL;
	bool done = !error;

	if (error)
		say("%s", error);
	if (output->fd > STDERR_FILENO)
		close(output->fd);
	free(output->content.data);
	free(error);
	return done;
}

static bool reserve(int fd, off_t end, size_t size)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < end + size) {
		errno = EFBIG;
		return false;
	}
	return (!fallocate(fd, FALLOC_FL_KEEP_SIZE, end, size) || errno == EOPNOTSUPP) && sync_data(fd);
}

bool output_has_room(int fd, size_t size)
{
	struct pollfd stream = { .fd = fd, .events = POLLOUT };
	struct stat st;

	if (write(fd, "", 0) || fstat(fd, &st) || TEMP_FAILURE_RETRY(poll(&stream, 1, -1)) < 0)
		return false;
	if (S_ISREG(st.st_mode))
		return reserve(fd, st.st_size, size);
	errno = EPIPE;
	return !(stream.revents & (POLLERR | POLLHUP));
}
