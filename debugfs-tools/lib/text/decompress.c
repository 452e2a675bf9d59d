// SPDX-License-Identifier: GPL-2.0
/*
 * The text of a file that may be compressed. Only this file uses libarchive, so a
 * static program that reads no files links without it.
 */
#include <archive.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/words.h"
#include "lib/text/parse.h"
#include "lib/text/reader.h"

struct file_stream {
	struct iot_stream stream;
	struct archive *archive;
	int fd, error;
	bool started, has_text, drained;
	char buffer[64 << 10];
};

/* For a format that it was built without, libarchive would start a program. */
static const struct {
	const char *(*version)(void);
	int (*support)(struct archive *archive);
} formats[] = {
	{ archive_zlib_version, archive_read_support_filter_gzip },
	{ archive_bzlib_version, archive_read_support_filter_bzip2 },
	{ archive_liblzma_version, archive_read_support_filter_xz },
	{ archive_libzstd_version, archive_read_support_filter_zstd },
};

static la_ssize_t read_file(struct archive *archive, void *data, const void **block)
{
	struct file_stream *file = data;
	ssize_t got = TEMP_FAILURE_RETRY(read(file->fd, file->buffer, sizeof(file->buffer)));

	(void)archive;
	*block = file->buffer;
	file->error = got < 0 ? errno : 0;
	file->drained = !got;
	return got;
}

/* This waits for a pipe's first bytes, so it is put off until the first read. */
static int start(struct file_stream *file)
{
	struct archive_entry *entry;

	file->started = true;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i].version())
			formats[i].support(file->archive);
	return archive_read_support_format_empty(file->archive) ?:
	       archive_read_support_format_raw(file->archive) ?:
	       archive_read_open(file->archive, file, NULL, read_file, NULL) ?:
	       archive_read_next_header(file->archive, &entry);
}

/* archive_read_data() would wait for a full buffer. A block is whatever a pipe has. */
static ssize_t read_text(struct iot_stream *stream, const char *name, const char **block)
{
	struct file_stream *file = (struct file_stream *)stream;
	int ret = file->started ? ARCHIVE_OK : start(file);
	la_int64_t offset;
	size_t size = 0;

	ret = ret ?: archive_read_data_block(file->archive, (const void **)block, &size, &offset);
	if (file->error) {
		errno = file->error;
		return iot_fail(errno, "cannot read %s: %m", name);
	}
	/* libarchive has no code for this, and no way to raise zstd's limit. */
	if (ret && strstr(archive_error_string(file->archive) ?: "", "too much memory"))
		return iot_fail(EFBIG, "%s was packed with a window of over 128 MiB, which is the limit: unpack it with 'zstd -d --long=31'",
				name);
	file->has_text |= !ret;
	if (!ret || ret == ARCHIVE_EOF)
		return size;
	stream->cut_short = file->drained && file->has_text;
	if (stream->cut_short)
		return 0;
	return iot_damaged("%s cannot be decompressed, as it is %s: get a whole copy", name,
			   file->drained ? "cut short" : "damaged");
}

static void free_file(struct iot_stream *stream)
{
	struct file_stream *file = (struct file_stream *)stream;

	archive_read_free(file->archive);
	free(file);
}

static struct iot_stream *new_stream(int fd)
{
	struct file_stream *file = iot_zalloc(sizeof(*file));

	if (!file)
		return NULL;
	file->stream = (struct iot_stream){ .read = read_text, .free = free_file };
	file->fd = fd;
	file->archive = archive_read_new();
	if (file->archive)
		return &file->stream;
	free(file);
	iot_no_memory();
	return NULL;
}

struct iotally_reader *iotally_reader_new(int fd, const char *name)
{
	struct iot_stream *stream = new_stream(fd);

	return stream ? iot_reader_new(stream, name) : NULL;
}

bool iotally_file_has_snapshots(int fd)
{
	struct iot_stream *stream = new_stream(fd);
	size_t seen = 0, matched = 0;
	const char *block;
	ssize_t size = -1;

	while (stream && seen <= MAX_PROSE_BYTES && matched < strlen(MAGIC_PREFIX) &&
	       (size = read_text(stream, "the file", &block)) > 0) {
		/* Without its zeros, a copy in UTF-16 matches too. */
		for (ssize_t i = 0; i < size && matched < strlen(MAGIC_PREFIX); i++)
			if (block[i])
				matched = block[i] == MAGIC_PREFIX[matched] ? matched + 1 : block[i] == *MAGIC_PREFIX;
		seen += size;
	}
	if (stream)
		free_file(stream);
	return size < 0 || !seen || matched == strlen(MAGIC_PREFIX);
}
