// SPDX-License-Identifier: GPL-2.0
/*
 * The first release of the module named its disks' fields without saying which
 * form a family. Its snapshots get that from this table, which is complete for
 * good: later modules describe their fields themselves.
 */
#include <string.h>

#include "lib/text/parse.h"

static const char *const operations[] = { "read", "write", "discard", "flush", NULL };
static const char *const contexts[] = { "hardirq", "softirq", "task", "polled", NULL };
static const char *const statuses[] = {
	"notsupp", "timeout", "nospc", "transport", "target", "reservation", "medium",
	"protection", "resource", "ioerr", "again", "offline", "other", NULL
};

static const struct family {
	/* A member's name is the label's value between these two. */
	const char *prefix, *suffix;
	const char *name, *label;
	const char *const *values;
	const char *help;
} families[] = {
	{ "", "_ios", "ios", "operation", operations, "I/Os completed, failures included" },
	{ "", "_bytes", "bytes", "operation", operations,
	  "Bytes of the I/Os completed, failures included" },
	{ "", "_errors", "errors", "operation", operations, "I/Os completed with an error" },
	{ "", "_service_ns", "service_ns", "operation", operations,
	  "Time from issue to the driver until completion" },
	{ "", "_wait_ns", "wait_ns", "operation", operations,
	  "Time from the creation of a request until its last issue" },
	{ "", "_size_bytes", "size_bytes", "operation", operations, "Size of the I/Os completed" },
	{ "errors_", "", "errors_by_status", "status", statuses,
	  "I/Os completed with an error, by status" },
	{ "completed_", "", "completed", "context", contexts,
	  "I/Os completed, by the context of their completion" },
};

/* The label's value, if @name is that of a member; else NULL. */
static const char *member_value(const struct family *family, const char *name)
{
	if (strncmp(name, family->prefix, strlen(family->prefix)))
		return NULL;
	name += strlen(family->prefix);
	for (const char *const *value = family->values; *value; value++)
		if (!strncmp(name, *value, strlen(*value)) &&
		    !strcmp(name + strlen(*value), family->suffix))
			return *value;
	return NULL;
}

void iot_describe_version1(struct iotally_field *field)
{
	if (field->scope != IOTALLY_SCOPE_DEVICE || field->family)
		return;
	field->shared |= !strcmp(field->name, "interrupts");
	for (const struct family *family = families; family < families + ARRAY_SIZE(families); family++) {
		field->label_value = member_value(family, field->name);
		if (!field->label_value)
			continue;
		field->family = family->name;
		field->family_help = family->help;
		field->label = family->label;
		return;
	}
}
