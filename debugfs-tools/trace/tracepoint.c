// SPDX-License-Identifier: GPL-2.0
/* The module's trace events, on libtraceevent. */
#include <errno.h>
#include <event-parse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Both libtraceevent and message.h define it. */
#undef __maybe_unused

#include "host/host.h"
#include "trace/tracepoint.h"
#include "util/message.h"

static const char *const mount_points[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

static const char *find_tracefs(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(mount_points); i++) {
		char *events = host_path("%s/events", mount_points[i]);
		bool is_mounted = !access(events, F_OK) || errno == EACCES;

		free(events);
		if (is_mounted)
			return mount_points[i];
	}
	die("tracefs is not mounted: run 'mount -t tracefs nodev %s' as root",
	    host_path("%s", mount_points[0]));
}

static char *read_format(const char *name)
{
	char *path = host_path("%s/events/iotally/%s/format", find_tracefs(), name), *text = NULL;
	FILE *in = fopen(path, "re");
	size_t room = 0;

	if (!in && errno == ENOENT)
		die("there is no trace event iotally:%s: run 'modprobe iotally' as root", name);
	if (!in && (errno == EACCES || errno == EPERM))
		die("no permission to read %s: run as root, on a kernel that is not locked down for confidentiality",
		    path);
	if (!in || getdelim(&text, &room, '\0', in) < 0)
		die("cannot read %s: %m", path);
	fclose(in);
	free(path);
	return text;
}

uint64_t tracepoint_find(const char *name, struct tracepoint_field *fields)
{
	struct tep_handle *parser = allocated(tep_alloc());
	char *format = read_format(name);
	struct tep_event *event = NULL;
	uint64_t id;

	tep_set_loglevel(TEP_LOG_NONE);
	if (tep_parse_format(parser, &event, format, strlen(format), "iotally") || !event)
		die("cannot parse the format of iotally:%s: install the tools of the module's version",
		    name);
	for (struct tracepoint_field *field = fields; field->name; field++) {
		const struct tep_format_field *found = tep_find_field(event, field->name);

		if (!found || (size_t)found->size != field->size)
			die("iotally:%s lacks the field %s, so the module is not of this command's version: reload it with 'modprobe -r iotally && modprobe iotally' as root, or reboot",
			    name, field->name);
		field->from = found->offset;
	}
	id = event->id;
	tep_free(parser);
	free(format);
	return id;
}

void tracepoint_decode(const struct tracepoint_field *fields, const char *raw, void *result)
{
	for (const struct tracepoint_field *field = fields; field->name; field++)
		memcpy((char *)result + field->to, raw + field->from, field->size);
}
