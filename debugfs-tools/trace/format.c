// SPDX-License-Identifier: GPL-2.0
/*
 * The lines that iotally trace prints. They are put together by hand, because
 * printf() or json-c would cost more than the I/O that a line is about.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "trace/format.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/message.h"
#include "util/units.h"

/* Room for every number at its longest, and two names in which every byte is escaped. */
#define LINE_SIZE	1024

/* The longest that a byte gets: \\x00 in JSON. */
#define ESCAPED_SIZE	5

/* A cgroup's path has no limit. The next call reuses the buffer. */
static char *line_for(const struct completion *io)
{
	size_t needed = LINE_SIZE + (io->cgroup ? ESCAPED_SIZE * strlen(io->cgroup) : 0);
	static size_t size;
	static char *line;

	if (needed > size) {
		line = allocated(realloc(line, needed));
		size = needed;
	}
	return line;
}

/* With a literal, the compiler knows the length. */
static inline char *put(char *end, const char *text)
{
	return mempcpy(end, text, strlen(text));
}

/* Write the digits of @value, at least @least, so that they stop at @end. Returns their start. */
static char *digits_before(char *end, uint64_t value, int least)
{
	do {
		*--end = '0' + value % 10;
		value /= 10;
	} while (--least > 0 || value);
	return end;
}

/* Append @value, or @absent if it is negative. With @decimals, it counts thousandths. */
static char *put_number(char *end, int64_t value, bool decimals, int width, const char *absent)
{
	char text[32], *const stop = text + sizeof(text), *start = stop;

	if (value < 0) {
		start -= strlen(absent);
		put(start, absent);
	} else if (decimals) {
		start = digits_before(start, value % 1000, 3);
		*--start = '.';
		start = digits_before(start, value / 1000, 1);
	} else {
		start = digits_before(start, value, 1);
	}
	while (width-- > stop - start)
		*end++ = ' ';
	return mempcpy(end, start, stop - start);
}

/* Nearly every name needs no escaping in any format. */
static bool is_plain(const char *name)
{
	while (*name > '"' && *name <= '~' && *name != '\\')
		name++;
	return !*name;
}

/* A flush has no place on the disk, nor has the empty write that carries it. */
static int64_t sector(const struct completion *io)
{
	return io->bytes || (io->service_ns >= 0 && strcmp(io->op, "flush")) ? (int64_t)io->sector : -1;
}

static const char *error_name(const struct completion *io)
{
	return strerrorname_np(-io->status) ?: "error";
}

static void text_heading(FILE *out)
{
	fputs("TIME            DEVICE    OP           SECTOR   BYTES   Q LATENCY_MS WAIT_MS SERVICE_MS STATUS     PID COMMAND         CGROUP\n",
	      out);
}

static char *text_time(char *end, uint64_t realtime_ns)
{
	static char text[sizeof("23:59:59.999999")];
	static time_t last = -1;
	time_t seconds = realtime_ns / NSEC_PER_SEC;
	struct tm local;

	if (seconds != last && localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%T.", &local);
	last = seconds;
	digits_before(text + sizeof(text) - 1, realtime_ns % NSEC_PER_SEC / 1000, 6);
	return mempcpy(end, text, sizeof(text) - 1);
}

static char *text_word(char *end, const char *word, int width)
{
	char *start = put(end, " ");

	end = put(start, word);
	while (end - start < width)
		*end++ = ' ';
	return end;
}

static char *text_name(char *end, const char *name, int width)
{
	char *escaped = is_plain(name) ? NULL : escape(name, ESCAPE_TERMINAL);

	end = text_word(end, escaped ?: name, width);
	free(escaped);
	return end;
}

static char *text_count(char *end, int64_t value, int width)
{
	return put_number(put(end, " "), value, false, width, "-");
}

static char *text_milliseconds(char *end, int64_t ns, int width)
{
	return put_number(put(end, " "), ns < 0 ? -1 : (int64_t)((ns + 500ULL) / 1000), true, width, "-");
}

static void text_completion(const struct completion *io, FILE *out)
{
	char *line = line_for(io), *end = text_time(line, io->realtime_ns);

	end = text_name(end, io->device, 9);
	end = text_word(end, io->op, 7);
	end = text_count(end, sector(io), 11);
	end = text_count(end, io->bytes, 7);
	end = text_count(end, io->queue, 3);
	end = text_milliseconds(end, io->latency_ns, 10);
	end = text_milliseconds(end, io->wait_ns, 7);
	end = text_milliseconds(end, io->service_ns, 10);
	end = text_word(end, io->status ? error_name(io) : "ok", 6);
	end = text_count(end, io->pid ?: -1, 7);
	end = text_name(end, io->pid ? io->comm : "-", 15);
	end = text_name(end, io->cgroup ?: "-", 0);
	fwrite_unlocked(line, put(end, "\n") - line, 1, out);
}

static void text_lost(uint64_t count, FILE *out)
{
	fprintf(out, "# %" PRIu64 " lost\n", count);
}

const struct trace_format trace_text = {
	.heading = text_heading,
	.completion = text_completion,
	.lost = text_lost,
};

static inline char *json_number(char *end, const char *key, int64_t value)
{
	return put_number(put(end, key), value, false, 0, "null");
}

static inline char *json_word(char *end, const char *key, const char *word)
{
	return put(put(put(put(end, key), "\""), word), "\"");
}

static char *json_name(char *end, const char *key, const char *name)
{
	struct json_object *quoted;

	if (!name)
		return put(put(end, key), "null");
	if (is_plain(name))
		return json_word(end, key, name);
	quoted = json_text(name);
	end = put(put(end, key), json_object_to_json_string_ext(quoted, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(quoted);
	return end;
}

static void json_completion(const struct completion *io, FILE *out)
{
	char *line = line_for(io), *end = json_number(line, "{\"version\":", JSON_VERSION);

	end = json_word(end, ",\"type\":", "io");
	end = json_number(end, ",\"time_ns\":", io->time_ns);
	end = json_number(end, ",\"realtime_ns\":", io->realtime_ns);
	end = json_name(end, ",\"device\":", io->device);
	end = json_number(end, ",\"id\":", io->id);
	end = json_word(end, ",\"op\":", io->op);
	end = json_number(end, ",\"sector\":", sector(io));
	end = json_number(end, ",\"bytes\":", io->bytes);
	end = json_number(end, ",\"queue\":", io->queue);
	end = json_number(end, ",\"latency_ns\":", io->latency_ns);
	end = json_number(end, ",\"wait_ns\":", io->wait_ns);
	end = json_number(end, ",\"service_ns\":", io->service_ns);
	end = io->status ? json_word(end, ",\"error\":", error_name(io)) : put(end, ",\"error\":null");
	end = json_name(end, ",\"cgroup\":", io->cgroup);
	end = json_number(end, ",\"pid\":", io->pid ?: -1);
	end = json_name(end, ",\"command\":", io->pid ? io->comm : NULL);
	fwrite_unlocked(line, put(end, "}\n") - line, 1, out);
}

static void json_lost(uint64_t count, FILE *out)
{
	struct json_object *record = json_document();

	json_set(record, "type", json_text("lost"));
	json_set(record, "count", json_count(count));
	json_print(record, out);
}

const struct trace_format trace_json = {
	.completion = json_completion,
	.lost = json_lost,
};
