// SPDX-License-Identifier: GPL-2.0
/* Read a span of a history. The segments' names tell which few of them to open. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "history/history.h"
#include "history/segment.h"
#include "util/message.h"

struct reader {
	const struct span *span;
	entry_visitor *visit;
	void *data;
	char *path;
	uint64_t interval_ns;
	/* The entry before the next one, or NULL if that was not read. */
	char *last;
	uint64_t last_ns;
	bool last_visited;
};

static void visit_text(const struct reader *reader, const char *text, bool follows)
{
	const struct history_entry entry = {
		.path = reader->path,
		.text = text,
		.interval_ns = reader->interval_ns,
		.follows = follows,
	};

	reader->visit(&entry, reader->data);
}

static void forget_last(struct reader *reader)
{
	free(reader->last);
	reader->last = NULL;
}

/* Takes over @text. */
static void add_entry(struct reader *reader, char *text)
{
	uint64_t now_ns = entry_number(text, " realtime_ns=");
	uint64_t start_ns = reader->last ? MIN(reader->last_ns, now_ns) : 0;
	bool wanted = span_overlaps(reader->span, start_ns, now_ns);

	/* If the clock was set back, the interval's first slow I/Os have the old time. */
	if (reader->last && now_ns < reader->last_ns)
		wanted |= span_overlaps(reader->span, reader->last_ns, reader->last_ns + reader->interval_ns);
	if (wanted && reader->last && !reader->last_visited)
		visit_text(reader, reader->last, false);
	if (wanted)
		visit_text(reader, text, reader->last);
	free(reader->last);
	reader->last = text;
	reader->last_ns = now_ns;
	reader->last_visited = wanted;
}

static bool has_more(FILE *in)
{
	return ungetc(getc(in), in) != EOF;
}

/* Returns whether it had an entry. The last one of a run starts the next run's first interval. */
static bool read_segment(struct reader *reader, FILE *in, bool ends_run)
{
	bool whole = !has_more(in) || segment_get_header(in, reader->path, &reader->interval_ns);
	size_t count = 0;

	while (whole && has_more(in)) {
		char *text = segment_get_entry(in, count ? reader->last : "");

		whole = text;
		if (!text)
			break;
		add_entry(reader, text);
		count++;
		if (!ends_run && reader->last_ns > reader->span->until_ns) {
			forget_last(reader);
			break;
		}
	}
	if (ferror(in))
		die("cannot read %s: %m", reader->path);
	if (!whole)
		say("%s is cut short or damaged: using its first %zu snapshots", reader->path, count);
	return count;
}

static bool read_file(struct reader *reader, const char *name, bool ends_run)
{
	bool had_entry = false;
	FILE *in;

	reader->path = format_text("%s/%s", reader->span->path, name);
	in = fopen(reader->path, "re");
	/* The recorder may have pruned it just now. */
	if (!in && errno != ENOENT)
		die("cannot read %s: %m", reader->path);
	if (in) {
		had_entry = read_segment(reader, in, ends_run);
		fclose(in);
	}
	free(reader->path);
	return had_entry;
}

void history_read(const struct span *span, entry_visitor *visit, void *data)
{
	struct reader reader = { .span = span, .visit = visit, .data = data };
	struct segment *segments;
	ssize_t count = segment_list(span->path, &segments);
	bool needs_next;

	if (count < 0)
		die("cannot read %s: %m%s", span->path,
		    errno == EACCES ? ": run as root, or join its group" : "");
	if (!count)
		die("%s holds no history: 'iotally record --keep' writes one", span->path);
	/* Slow I/Os in the very first entry may be of any time before it. */
	needs_next = span_overlaps(span, 0, segments[0].start_ns);
	for (ssize_t i = 0; i < count; i++) {
		const struct segment *segment = &segments[i], *next = segment + (i + 1 < count);
		bool ends_run = next == segment || next->run != segment->run;
		uint64_t end_ns = MAX(next->start_ns, segment->start_ns + ends_run * MAX_SEGMENT_NS);
		bool wanted = span_overlaps(span, segment->start_ns, end_ns) ||
			      span_overlaps(span, next->start_ns, next->start_ns);

		if (!wanted && !needs_next)
			forget_last(&reader);
		else if (read_file(&reader, segment->name, ends_run) || wanted)
			needs_next = wanted;
	}
	free(reader.last);
	free(segments);
}

static void ignore_entry(const struct history_entry *entry __maybe_unused, void *data __maybe_unused)
{
}

char *history_last_entry(const char *directory)
{
	const struct span all = { .path = directory, .until_ns = UINT64_MAX };
	struct reader reader = { .span = &all, .visit = ignore_entry };
	struct segment *segments;

	for (ssize_t i = segment_list(directory, &segments) - 1; i >= 0 && !reader.last; i--)
		read_file(&reader, segments[i].name, true);
	free(segments);
	return reader.last;
}
