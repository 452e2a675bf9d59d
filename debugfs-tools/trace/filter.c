// SPDX-License-Identifier: GPL-2.0
/* Filters on the module's trace events. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "select/select.h"
#include "source/disk.h"
#include "trace/filter.h"
#include "util/message.h"

/* The kernel takes less than a page. This leaves room for the other conditions. */
#define MAX_DISKS_LENGTH	3800

/* Append @term, which is freed, to the expression. */
static void join(char **expression, const char *operator, char *term)
{
	char *left = *expression;

	*expression = left ? format_text("%s %s %s", left, operator, term) : term;
	if (left)
		free(term);
	free(left);
}

void filter_require(char **filter, const char *format, ...)
{
	char *condition;
	va_list args;

	va_start(args, format);
	if (vasprintf(&condition, format, args) < 0)
		allocated(NULL);
	va_end(args);
	join(filter, "&&", format_text("(%s)", condition));
	free(condition);
}

unsigned int parse_operations(const char *list)
{
	char *copy = allocated(strdup(list)), *rest = copy, *word;
	unsigned int wanted = 0;

	while ((word = strsep(&rest, ","))) {
		size_t i = 0;

		while (strcmp(word, operation_names[i]))
			if (++i == NR_OPERATIONS)
				die_usage("'%s' is none of read, write, discard and flush", word);
		wanted |= 1U << i;
	}
	free(copy);
	return wanted;
}

void filter_operations(char **filter, unsigned int wanted)
{
	char *choice = NULL;

	for (size_t i = 0; i < NR_OPERATIONS; i++)
		if (wanted & 1U << i)
			join(&choice, "||", format_text("op == \"%s\"", operation_names[i]));
	filter_require(filter, "%s", choice);
	free(choice);
}

void filter_slower_than(char **filter, uint64_t ns)
{
	/* An I/O whose latency is not known took at least its service time. */
	filter_require(filter, "latency_ns > %" PRIu64 " || service_ns > %" PRIu64, ns, ns);
}

void say_disabled_disks(const struct iotally_snapshot *snapshot,
			const struct iotally_selection *selection)
{
	const struct iotally_device *device;
	const char *name = NULL;
	size_t count = 0;

	for_each_selected(device, snapshot, selection) {
		if (iotally_device_is_disk(device) && !iotally_device_is_enabled(device) && !count++)
			name = iotally_device_name(device);
	}
	if (count == 1)
		say("%s is disabled, and its I/O is left out: see 'iotally enable'", name);
	else if (count)
		say("%s and %zu more are disabled, and their I/O is left out: see 'iotally enable'",
		    name, count - 1);
}

void say_tracing_until(uint64_t limit)
{
	if (limit == UINT64_MAX)
		say("tracing until Ctrl-C");
	else
		say("tracing until I/O number %" PRIu64 ", or Ctrl-C", limit);
}

static void join_range(char **choice, uint64_t first, uint64_t last)
{
	join(choice, "||", first == last ? format_text("id==%" PRIu64, first) :
	     format_text("(id>=%" PRIu64 "&&id<=%" PRIu64 ")", first, last));
}

/* Ids ascend and are never reused, so a range may span those of removed devices. */
void filter_disks(char **filter, const struct iotally_snapshot *snapshot,
		  const struct iotally_selection *selection)
{
	const struct iotally_device *device;
	uint64_t first = 0, last = 0;
	char *choice = NULL;

	for (size_t i = 0; (device = iotally_snapshot_device(snapshot, i)); i++) {
		if (!iotally_device_is_disk(device))
			continue;
		if (iotally_selection_matches(selection, device)) {
			last = iotally_device_id(device);
			first = first ?: last;
		} else if (first) {
			join_range(&choice, first, last);
			first = 0;
		}
	}
	if (first)
		join_range(&choice, first, last);
	if (!choice)
		die("none of these devices is a disk: 'iotally list' shows the disks");
	if (strlen(choice) > MAX_DISKS_LENGTH)
		die("too many disks for the kernel's filter: name fewer, or none to get all");
	filter_require(filter, "%s", choice);
	free(choice);
	say_disabled_disks(snapshot, selection);
}
