// SPDX-License-Identifier: GPL-2.0
/* What is at the name that the user gave for an output. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/decompress.h"
#include "util/destination.h"
#include "util/message.h"

/* Twice the text that a reader skips before a snapshot. */
#define HEAD_BYTES	(128 << 10)

/* How the files that iotally reads begin. */
static const struct {
	const char *magic, *kind;
} stored_kinds[] = {
	{ "iotally-recording ", "a recording" },
	{ "iotally-snapshot ", "a saved snapshot" },
	{ "iotally-history ", "part of a history" },
	{ "\x89iotcap", "a capture" },
	{ "\"iotally_exporter_state\"", "the exporter's state" },
};

static bool is_open_as(int fd, const struct stat *file)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

static int open_stream(const char *path, const struct stat *st)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (is_open_as(fd, st))
			return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
}

int destination_open_stream(const char *path)
{
	bool is_stdout = !strcmp(path, "-");
	struct stat st;
	int fd;

	if (!is_stdout && stat(path, &st))
		return -1;
	if (!is_stdout && S_ISBLK(st.st_mode))
		die("%s is a block device, and output would destroy its data: name a file", path);
	if (!is_stdout && S_ISREG(st.st_mode) && !is_open_as(STDOUT_FILENO, &st) && !is_open_as(STDERR_FILENO, &st))
		return -1;
	fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_stream(path, &st);
	if (fd < 0)
		die("cannot write %s: %m", is_stdout ? "the output" : path);
	return fd;
}

/* The start of the file, decompressed. Returns its size, or -1. */
static ssize_t read_head(int fd, char *head)
{
	struct archive *archive = decompressor_new();
	struct archive_entry *entry;
	ssize_t size;

	size = archive_read_open_fd(archive, fd, HEAD_BYTES) ?: archive_read_next_header(archive, &entry);
	size = size == ARCHIVE_EOF ? 0 : size ? -1 : archive_read_data(archive, head, HEAD_BYTES);
	archive_read_free(archive);
	return size < 0 ? -1 : size;
}

/* A magic counts at the start of a line or of a member of a tar file, quoted or not. */
static const char *find_kind(const char *head, size_t size)
{
	bool starts_line = true;

	for (size_t at = 0; at < size; at++) {
		for (size_t i = 0; starts_line && i < ARRAY_SIZE(stored_kinds); i++) {
			const char *magic = stored_kinds[i].magic;

			if (size - at >= strlen(magic) && !memcmp(head + at, magic, strlen(magic)))
				return stored_kinds[i].kind;
		}
		starts_line = head[at] == '\n' || head[at] == '\r' || !head[at] ||
			      (starts_line && !isalnum((unsigned char)head[at]));
	}
	return NULL;
}

/* Without its zeros, a copy in UTF-16 is ASCII. */
static size_t drop_zeros(char *head, size_t size)
{
	size_t kept = 0;

	for (size_t at = 0; at < size; at++)
		if (head[at])
			head[kept++] = head[at];
	return kept;
}

char *destination_objection(const char *path)
{
	static char head[HEAD_BYTES];
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const char *kind;
	ssize_t size;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;
	if (fd < 0)
		return format_text("cannot tell what %s holds: %m: choose another name, or replace it with --force", path);
	size = read_head(fd, head);
	close(fd);
	kind = size < 0 ? "a file that cannot be read" :
	       find_kind(head, size) ?: find_kind(head, drop_zeros(head, size));
	/* A segment whose header is damaged can still be mended. */
	if (!kind && !fnmatch("*Z.history", path, 0))
		kind = "part of a history";
	return kind ? format_text("%s is %s: choose another name, or replace it with --force", path, kind) : NULL;
}
