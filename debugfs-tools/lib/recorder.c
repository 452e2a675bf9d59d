// SPDX-License-Identifier: GPL-2.0
/*
 * Write recordings. The kernel's own text is copied, so that a recording keeps
 * the records and keys that this library does not know.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "parse.h"

struct iotally_recorder {
	int fd;
	const struct iotally_selection *selection;
	bool started;
	char name[];
};

struct iotally_recorder *iotally_recorder_new(int fd, const char *name,
					      const struct iotally_selection *selection)
{
	struct iotally_recorder *recorder = iot_zalloc(sizeof(*recorder) + strlen(name) + 1);

	if (!recorder)
		return NULL;
	recorder->fd = fd;
	recorder->selection = selection;
	memcpy(recorder->name, name, strlen(name));
	return recorder;
}

void iotally_recorder_free(struct iotally_recorder *recorder)
{
	free(recorder);
}

static void put_pair(FILE *out, const char *key, const char *value)
{
	if (!value)
		return;
	fprintf(out, " %s=", key);
	for (const unsigned char *c = (const unsigned char *)value; *c; c++)
		fprintf(out, *c <= ' ' || *c > '~' || *c == '%' ? "%%%02X" : "%c", *c);
}

/* A volume gets the key even with nothing below it, which tells its file from an older one. */
static void put_lower(FILE *out, const struct iotally_device *device)
{
	const char *layer = iotally_device_attr(device, "layer") ?: "";
	const struct iotally_device *lower;

	if (!strcmp(layer, "multipath") ||
	    (!iotally_device_lower(device, 0) && strcmp(layer, "dm") && strcmp(layer, "md")))
		return;
	fputs(" lower=", out);
	for (size_t i = 0; (lower = iotally_device_lower(device, i)); i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", lower->id);
}

static void put_header(FILE *out)
{
	struct utsname system;

	fprintf(out, RECORDING_MAGIC " version=%d", FORMAT_VERSION);
	if (!uname(&system))
		put_pair(out, "kernel", system.release);
	fputc('\n', out);
}

static bool is_record(const char *line, size_t size, const char *type)
{
	return size > strlen(type) && !memcmp(line, type, strlen(type)) && line[strlen(type)] == ' ';
}

/* The device records of @text are the devices of @snapshot, in order. */
static void put_snapshot(FILE *out, const struct iotally_selection *selection,
			 const struct iotally_snapshot *snapshot, const char *text, size_t size)
{
	const char *end = text + size, *newline;
	size_t seen = 0, kept = 0;
	bool keep = true;

	for (; (newline = memchr(text, '\n', end - text)); text = newline + 1) {
		const struct iotally_device *device = NULL;
		size_t length = newline - text;

		if (is_record(text, length, "end"))
			break;
		if (is_record(text, length, "source"))
			keep = true;
		if (is_record(text, length, "device"))
			device = iotally_snapshot_device(snapshot, seen++);
		if (device) {
			keep = iotally_selection_matches(selection, device);
			kept += keep;
		}
		if (!keep)
			continue;
		fwrite(text, 1, length, out);
		/* Later, or on another machine, "dm-3" alone would mean nothing. */
		if (device) {
			put_pair(out, "dm_name", iotally_device_dm_name(device));
			put_pair(out, "identity", iot_sysfs_identity(device));
			put_lower(out, device);
		}
		fputc('\n', out);
	}
	fprintf(out, "end devices=%zu\n", kept);
}

static int write_all(const struct iotally_recorder *recorder, const char *data, size_t size)
{
	while (size) {
		ssize_t done = TEMP_FAILURE_RETRY(write(recorder->fd, data, size));

		/* ENODEV would tell the caller to go on. */
		if (done < 0)
			return iot_fail(errno == ENODEV ? EIO : errno, "cannot write %s: %m",
					recorder->name);
		data += done;
		size -= done;
	}
	return 0;
}

/* The next snapshot's text, after the recording's header if that is asked for. */
static char *take_text(const struct iotally_recorder *recorder, bool with_header)
{
	unsigned int children = iotally_selection_children(recorder->selection);
	char *text, *copy = NULL;
	size_t size, copy_size;
	struct iotally_snapshot *snapshot = iot_take_with_text(children, &text, &size);
	FILE *out = snapshot ? open_memstream(&copy, &copy_size) : NULL;
	bool failed = !out;

	if (out) {
		if (with_header)
			put_header(out);
		put_snapshot(out, recorder->selection, snapshot, text, size);
		failed = ferror(out);
		failed |= fclose(out) != 0;
	}
	if (failed && snapshot)
		iot_no_memory();
	iotally_snapshot_free(snapshot);
	free(text);
	if (!failed)
		return copy;
	free(copy);
	return NULL;
}

char *iotally_recorder_take_text(const struct iotally_recorder *recorder)
{
	return take_text(recorder, false);
}

int iotally_recorder_take(struct iotally_recorder *recorder)
{
	char *text = take_text(recorder, !recorder->started);
	int ret = text ? write_all(recorder, text, strlen(text)) : -1;

	recorder->started |= !ret;
	free(text);
	return ret;
}
