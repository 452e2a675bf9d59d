// SPDX-License-Identifier: GPL-2.0
/* The lines that iotally trace prints. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "escape.h"
#include "json.h"
#include "trace.h"
#include "units.h"

/* A flush has no place on the disk, nor has the empty write that carries it. */
static bool has_sector(const struct completion *io)
{
	return io->bytes || (io->service_ns >= 0 && strcmp(io->op, "flush"));
}

static const char *error_name(const struct completion *io)
{
	return strerrorname_np(-io->status) ?: "error";
}

static void text_heading(FILE *out)
{
	fprintf(out, "%-15s %-9s %-7s %11s %7s %3s %7s %7s %s\n",
		"TIME", "DEVICE", "OP", "SECTOR", "BYTES", "Q", "WAIT", "SERVICE", "STATUS");
}

/* Working out the local time costs as much as the rest of a line. */
static const char *time_of_day(time_t seconds)
{
	static char text[sizeof("23:59:59")];
	static time_t last = -1;
	struct tm local;

	if (seconds != last && localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%T", &local);
	last = seconds;
	return text;
}

static struct figure text_count(uint64_t value, bool is_known)
{
	return is_known ? human_total(value, IOTALLY_UNIT_COUNT) : human(NAN, IOTALLY_UNIT_COUNT);
}

static struct figure text_duration(int64_t ns)
{
	return human(ns < 0 ? NAN : (double)ns, IOTALLY_UNIT_NS);
}

static void text_completion(const struct completion *io, FILE *out)
{
	char *device = escape(io->device, ESCAPE_TERMINAL);

	fprintf(out, "%s.%06u %-9s %-7s %11s %7" PRIu32 " %3s %7s %7s %s\n",
		time_of_day(io->realtime_ns / NSEC_PER_SEC),
		(unsigned int)(io->realtime_ns % NSEC_PER_SEC / 1000), device, io->op,
		text_count(io->sector, has_sector(io)).text, io->bytes,
		text_count(io->queue, io->queue >= 0).text, text_duration(io->wait_ns).text,
		text_duration(io->service_ns).text, io->status ? error_name(io) : "ok");
	free(device);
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

static struct json_object *json_record(const char *type)
{
	struct json_object *record = json_document();

	json_set(record, "type", json_text(type));
	return record;
}

static struct json_object *json_known(int64_t value)
{
	return value < 0 ? NULL : json_count(value);
}

static void json_completion(const struct completion *io, FILE *out)
{
	struct json_object *record = json_record("io");

	json_set(record, "time_ns", json_count(io->time_ns));
	json_set(record, "realtime_ns", json_count(io->realtime_ns));
	json_set(record, "device", json_text(io->device));
	json_set(record, "id", json_count(io->id));
	json_set(record, "op", json_text(io->op));
	json_set(record, "sector", has_sector(io) ? json_count(io->sector) : NULL);
	json_set(record, "bytes", json_count(io->bytes));
	json_set(record, "queue", json_known(io->queue));
	json_set(record, "wait_ns", json_known(io->wait_ns));
	json_set(record, "service_ns", json_known(io->service_ns));
	json_set(record, "error", json_text(io->status ? error_name(io) : NULL));
	json_print(record, out);
}

static void json_lost(uint64_t count, FILE *out)
{
	struct json_object *record = json_record("lost");

	json_set(record, "count", json_count(count));
	json_print(record, out);
}

const struct trace_format trace_json = {
	.completion = json_completion,
	.lost = json_lost,
};
