// SPDX-License-Identifier: GPL-2.0
/* Cut input into lines for the parser, and say where it is damaged or cut short. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parse.h"
#include "words.h"

#define BYTE_ORDER_MARK		"\xef\xbb\xbf"
#define BINARY_DATA		"this is binary data, not the text of a snapshot"

struct iotally_reader {
	/* The input is a file, or else a text. */
	int fd;
	const char *text;
	size_t text_size;
	char *name;

	struct iot_parser parser;
	uint64_t line, snapshot_line, nr_snapshots;
	/* Of the snapshot being read, or of the prose since the last one. */
	size_t bytes;
	bool drained, cut_short;

	/* The buffer's unread part. A whole line fits, with its newline or a NUL. */
	size_t start, end;
	char buffer[MAX_LINE_BYTES + 1];
};

struct line {
	char *text;
	size_t size;
	bool terminated;
};

struct iotally_reader *iotally_reader_new(int fd, const char *name)
{
	struct iotally_reader *reader = iot_zalloc(sizeof(*reader));

	if (!reader)
		return NULL;
	reader->fd = fd;
	reader->name = strdup(name);
	if (reader->name)
		return reader;
	free(reader);
	iot_no_memory();
	return NULL;
}

void iotally_reader_free(struct iotally_reader *reader)
{
	if (!reader)
		return;
	iot_parser_free(&reader->parser);
	free(reader->name);
	free(reader);
}

static int refill(struct iotally_reader *reader)
{
	size_t kept = reader->end - reader->start, room = sizeof(reader->buffer) - kept;
	ssize_t got;

	memmove(reader->buffer, reader->buffer + reader->start, kept);
	reader->start = 0;
	reader->end = kept;
	if (reader->text) {
		got = reader->text_size < room ? reader->text_size : room;
		memcpy(reader->buffer + kept, reader->text, got);
		reader->text += got;
		reader->text_size -= got;
	} else {
		got = TEMP_FAILURE_RETRY(read(reader->fd, reader->buffer + kept, room));
		if (got < 0)
			return iot_fail(errno, "cannot read %s: %m", reader->name);
	}
	reader->end += got;
	reader->drained = !got;
	return 0;
}

/* Returns 1, 0 at the end, or -1. A line that is too long comes back in pieces. */
static int next_line(struct iotally_reader *reader, struct line *line)
{
	for (;;) {
		size_t size = reader->end - reader->start;
		char *text = reader->buffer + reader->start;
		char *newline = memchr(text, '\n', size);

		if (newline || reader->drained || size == sizeof(reader->buffer)) {
			line->text = text;
			line->size = newline ? (size_t)(newline - text) : size;
			line->terminated = newline;
			reader->start += line->size + line->terminated;
			reader->line += size > 0;
			return size > 0;
		}
		if (refill(reader))
			return -1;
	}
}

static bool has_prefix(const struct line *line, const char *prefix)
{
	return line->size >= strlen(prefix) && !memcmp(line->text, prefix, strlen(prefix));
}

static int check_encoding(const struct iotally_reader *reader, const struct line *line)
{
	if (has_prefix(line, "\xff\xfe") || has_prefix(line, "\xfe\xff"))
		return iot_damaged("%s is in UTF-16: convert it with 'iconv -f UTF-16 -t UTF-8'",
				   reader->name);
	if (has_prefix(line, "\x1f\x8b") || has_prefix(line, "\3757zXZ") ||
	    has_prefix(line, "\x28\xb5\x2f\xfd"))
		return iot_damaged("%s is compressed: unpack it first, or in a pipe", reader->name);
	if (!line->terminated && !memchr(line->text, '\0', line->size) &&
	    memchr(line->text, '\r', line->size - 1))
		return iot_damaged("%s has lines that end in CR alone: convert it with tr '\\r' '\\n'",
				   reader->name);
	return 0;
}

/* Take off what mail, tickets and editors put around a line. */
static char *trim(const struct line *line)
{
	char *text = line->text, *end = text + line->size;

	if (has_prefix(line, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (text < end && (iot_is_blank(*text) || *text == '>'))
		text++;
	while (end > text && iot_is_blank(end[-1]))
		end--;
	*end = '\0';
	return text;
}

static int parse_line(struct iotally_reader *reader, const struct line *line)
{
	bool inside = reader->parser.snapshot;
	int ret;

	if (memchr(line->text, '\0', line->size))
		return iot_damaged(BINARY_DATA);
	if (line->size > MAX_LINE_BYTES)
		return iot_fail(EFBIG, "the line is longer than %d KiB, which is the limit",
				MAX_LINE_BYTES >> 10);
	reader->bytes += line->size + 1;
	if (inside && reader->bytes > MAX_SNAPSHOT_BYTES)
		return iot_fail(EFBIG, "the snapshot is larger than %d MiB, which is the limit",
				MAX_SNAPSHOT_BYTES >> 20);

	ret = iot_parse_line(&reader->parser, trim(line));
	if (!inside && reader->parser.snapshot)
		reader->bytes = line->size + 1;
	else if (!ret && !inside && reader->bytes > MAX_PROSE_BYTES)
		return iot_fail(EFBIG, "no snapshot begins within %d KiB of text, which is the limit",
				MAX_PROSE_BYTES >> 10);
	return ret;
}

/* Whether the input ends in zeros from within @line, as a file may after a crash. */
static bool ends_in_zeros(struct iotally_reader *reader, struct line line)
{
	const char *zeros = memchr(line.text, '\0', line.size);
	size_t total = 0;
	int ret;

	do {
		for (; zeros < line.text + line.size; zeros++)
			if (*zeros)
				return false;
		total += line.size;
		if (line.terminated || total > MAX_SNAPSHOT_BYTES)
			return false;
		ret = next_line(reader, &line);
		zeros = line.text;
	} while (ret > 0);
	return !ret;
}

/* Whether all that there is of the last line is the start of a header. */
static bool is_cut_header(const struct line *line)
{
	size_t size = line->size < strlen(SNAPSHOT_MAGIC) ? line->size : strlen(SNAPSHOT_MAGIC);

	return !line->terminated && !memcmp(line->text, SNAPSHOT_MAGIC, size);
}

static int end_of_input(struct iotally_reader *reader, bool cut_short)
{
	reader->cut_short |= cut_short;
	if (reader->nr_snapshots)
		return 0;
	if (reader->cut_short)
		return iot_damaged("%s:%" PRIu64 ": the snapshot is cut short before its end record: get a whole copy",
				   reader->name, reader->line);
	return iot_damaged("%s %s: use a copy of /proc/iotally/snapshot, or a file from 'iotally record'",
			   reader->name, reader->line ? "holds no snapshot" : "is empty");
}

int iotally_reader_next(struct iotally_reader *reader, struct iotally_snapshot **snapshot)
{
	struct iot_parser *parser = &reader->parser;
	struct line line;
	int ret;

	*snapshot = NULL;
	reader->bytes = 0;
	while ((ret = next_line(reader, &line)) > 0) {
		uint64_t number = reader->line;
		bool has_zeros;

		if (number == 1 && check_encoding(reader, &line))
			return -1;
		if (!parser->snapshot)
			reader->snapshot_line = number;
		has_zeros = !line.terminated && reader->nr_snapshots &&
			    memchr(line.text, '\0', line.size);
		if (has_zeros ? ends_in_zeros(reader, line) :
				!parser->snapshot && reader->drained && is_cut_header(&line))
			return end_of_input(reader, true);
		ret = has_zeros ? iot_damaged(BINARY_DATA) : parse_line(reader, &line);

		if (ret > 0) {
			reader->nr_snapshots++;
			*snapshot = parser->snapshot;
			parser->snapshot = NULL;
			return 1;
		}
		if (!ret)
			continue;
		/* What is wrong with a last line that has no newline is that it was cut. */
		if (errno == EBADMSG && parser->snapshot && reader->drained && !line.terminated)
			return end_of_input(reader, true);
		return iot_fail(errno, "%s:%" PRIu64 ": %s%s", reader->name, number, iotally_error(),
				errno == EBADMSG ? ": get a copy that is neither edited nor wrapped" : "");
	}
	return ret ?: end_of_input(reader, parser->snapshot);
}

uint64_t iotally_reader_line(const struct iotally_reader *reader)
{
	return reader->snapshot_line;
}

bool iotally_reader_is_cut_short(const struct iotally_reader *reader)
{
	return reader->cut_short;
}

struct iotally_snapshot *iot_read_one(int fd, const char *name, const char *text, size_t size)
{
	struct iotally_reader *reader = iotally_reader_new(fd, name);
	struct iotally_snapshot *snapshot;

	if (!reader)
		return NULL;
	reader->text = text;
	reader->text_size = size;
	iotally_reader_next(reader, &snapshot);
	iotally_reader_free(reader);
	return snapshot;
}

struct iotally_snapshot *iotally_snapshot_parse(const char *text, size_t size)
{
	return iot_read_one(-1, "snapshot", text ?: "", size);
}
