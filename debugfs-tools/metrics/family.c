// SPDX-License-Identifier: GPL-2.0
/* Derive metric names from the tables of fields. docs/metrics.md has the rules. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/family.h"
#include "util/escape.h"
#include "util/message.h"
#include "util/units.h"

#define BUCKETS_PER_OCTAVE	8
/* 2^-20 s is about a microsecond, and no disk has blocks below 2^9 bytes. */
#define FIRST_LATENCY_EDGE	(-20 * BUCKETS_PER_OCTAVE)
#define FIRST_DISK_SIZE_EDGE	9

static const char *const operations[] = { "read", "write", "discard", "flush" };
static const char *const contexts[] = { "hardirq", "softirq", "task", "polled" };

/* The kernel's help describes one field, and these families join several. */
static const struct joint_help {
	const char *stem;
	const char *help;
} joint_helps[] = {
	{ "ios", "I/Os completed, failures included" },
	{ "bytes", "Bytes of the I/Os completed, failures included" },
	{ "errors", "I/Os completed with an error" },
	{ "errors_by_status", "I/Os completed with an error, by status" },
	{ "completed", "I/Os completed, by the context of their completion" },
	{ "service_ns", "Time from issue to the driver until completion" },
	{ "wait_ns", "Time from the creation of a request until its last issue" },
	{ "size_bytes", "Size of the I/Os completed" },
};

/* What the formats append to a family's name, and another family must therefore avoid. */
static const char *const reserved_suffixes[] = {
	"", "_total", "_created", "_bucket", "_count", "_sum", "_info",
};

static bool is_disk_source(const struct iotally_source *source)
{
	return !strcmp(iotally_source_name(source), "block");
}

/* What follows "@word_" in @name, or NULL. */
static const char *after_word(const char *name, const char *word)
{
	size_t length = strlen(word);

	return !strncmp(name, word, length) && name[length] == '_' ? name + length + 1 : NULL;
}

/* Move the part of a disk's field name that is a dimension into a label. */
static void split_label(struct family_member *member)
{
	const char *name = member->stem, *rest;

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		rest = after_word(name, operations[i]);
		if (rest) {
			member->stem = rest;
			member->label = (struct label){ "operation", operations[i] };
		}
	}
	rest = after_word(name, "completed");
	for (size_t i = 0; rest && i < ARRAY_SIZE(contexts); i++) {
		if (!strcmp(rest, contexts[i])) {
			member->stem = "completed";
			member->label = (struct label){ "context", rest };
		}
	}
	rest = after_word(name, "errors");
	if (rest) {
		member->stem = "errors_by_status";
		member->label = (struct label){ "status", rest };
	}
}

static void cut_suffix(char *name, const char *suffix)
{
	size_t length = strlen(name), cut = strlen(suffix);

	if (length > cut && !strcmp(name + length - cut, suffix))
		name[length - cut] = '\0';
}

/* From the second attempt on, the number goes before the unit. */
static char *derive_name(const struct family_member *member, unsigned int attempt)
{
	bool of_queue = iotally_field_scope(member->field) == IOTALLY_SCOPE_QUEUE;
	enum iotally_unit unit = iotally_field_unit(member->field);
	const char *scope = of_queue ? "queue_" : "", *ending = "";
	char *base, *name;

	if (is_disk_source(member->source))
		base = format_text("iotally_%s%s", scope, member->stem);
	else
		base = format_text("iotally_driver_%s_%s%s", iotally_source_name(member->source),
				   scope, member->stem);
	/* Only a file that the kernel did not write has such a source name. */
	for (char *c = base; *(c += strspn(c, "abcdefghijklmnopqrstuvwxyz0123456789_"));)
		*c = '_';

	cut_suffix(base, "_total");
	if (unit == IOTALLY_UNIT_NS)
		cut_suffix(base, "_ns");
	if (unit != IOTALLY_UNIT_COUNT) {
		ending = unit == IOTALLY_UNIT_NS ? "_seconds" : "_bytes";
		cut_suffix(base, ending);
	}
	name = attempt > 1 ? format_text("%s_%u%s", base, attempt, ending) :
			     format_text("%s%s", base, ending);
	free(base);
	return name;
}

static bool extends(const char *name, const char *other)
{
	size_t length = strlen(other);

	if (strncmp(name, other, length))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(reserved_suffixes); i++)
		if (!strcmp(name + length, reserved_suffixes[i]))
			return true;
	return false;
}

static bool is_taken(const struct family_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (extends(name, list->families[i].name) || extends(list->families[i].name, name))
			return true;
	return false;
}

static char *unique_name(const struct family_list *list, const struct family_member *member)
{
	for (unsigned int attempt = 1;; attempt++) {
		char *name = derive_name(member, attempt);

		if (!is_taken(list, name))
			return name;
		free(name);
	}
}

static char *derive_help(const struct family_member *member)
{
	const char *help = iotally_field_help(member->field);

	for (size_t i = 0; member->label.name && i < ARRAY_SIZE(joint_helps); i++)
		if (!strcmp(member->stem, joint_helps[i].stem))
			help = joint_helps[i].help;
	return escape(*help ? help : member->stem, ESCAPE_UTF8);
}

static void choose_edges(struct family *family, const struct family_member *member)
{
	int first = 0;

	family->edge_step = 1;
	if (iotally_field_kind(member->field) == IOTALLY_KIND_LATENCY) {
		family->edge_step = BUCKETS_PER_OCTAVE;
		first = FIRST_LATENCY_EDGE;
	} else if (is_disk_source(member->source) && family->unit == IOTALLY_UNIT_BYTES) {
		first = FIRST_DISK_SIZE_EDGE;
	}
	while (first < iotally_field_first_bucket(member->field))
		first += family->edge_step;
	family->first_edge = first;
}

static struct family *add_family(struct family_list *list, const struct family_member *member)
{
	struct family family = {
		.name = unique_name(list, member),
		.help = derive_help(member),
		.type = FAMILY_COUNTER,
		.unit = iotally_field_unit(member->field),
	};

	if (iotally_field_kind(member->field) == IOTALLY_KIND_GAUGE)
		family.type = FAMILY_GAUGE;
	if (iotally_field_is_histogram(member->field)) {
		family.type = FAMILY_HISTOGRAM;
		choose_edges(&family, member);
	}
	list->families = allocated(reallocarray(list->families, list->count + 1, sizeof(family)));
	list->families[list->count] = family;
	return &list->families[list->count++];
}

/* A reloaded driver has two sources of one name, whose equal fields are one family. */
static bool are_related(const struct family_member *one, const struct family_member *other)
{
	const struct iotally_field *a = one->field, *b = other->field;

	return !strcmp(one->stem, other->stem) && !one->label.name == !other->label.name &&
	       !strcmp(iotally_source_name(one->source), iotally_source_name(other->source)) &&
	       iotally_field_scope(a) == iotally_field_scope(b) &&
	       iotally_field_kind(a) == iotally_field_kind(b) &&
	       iotally_field_unit(a) == iotally_field_unit(b) &&
	       iotally_field_first_bucket(a) == iotally_field_first_bucket(b) &&
	       iotally_field_last_bucket(a) == iotally_field_last_bucket(b);
}

static void add_field(struct family_list *list, const struct iotally_source *source,
		      const struct iotally_field *field)
{
	struct family_member member = { source, field, iotally_field_name(field), {} };
	struct family *family = NULL;

	if (is_disk_source(source))
		split_label(&member);
	for (size_t i = 0; !family && i < list->count; i++)
		if (are_related(list->families[i].members, &member))
			family = &list->families[i];
	if (!family)
		family = add_family(list, &member);
	family->members = allocated(reallocarray(family->members, family->nr_members + 1,
						 sizeof(member)));
	family->members[family->nr_members++] = member;
}

struct family_list family_list_new(const struct iotally_snapshot *snapshot)
{
	const struct iotally_source *source;
	const struct iotally_field *field;
	struct family_list list = {};

	for (size_t i = 0; (source = iotally_snapshot_source(snapshot, i)); i++)
		for (size_t j = 0; (field = iotally_source_field(source, j)); j++)
			add_field(&list, source, field);
	return list;
}

void family_list_free(struct family_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free((char *)list->families[i].name);
		free((char *)list->families[i].help);
		free(list->families[i].members);
	}
	free(list->families);
}

const char *family_suffix(const struct family *family)
{
	if (family->type == FAMILY_COUNTER)
		return "_total";
	return family->type == FAMILY_INFO ? "_info" : "";
}

double family_scale(const struct family *family, uint64_t value)
{
	return family->unit == IOTALLY_UNIT_NS ? (double)value / NSEC_PER_SEC : value;
}

double family_edge(const struct family *family, int bucket)
{
	if (iotally_field_kind(family_shape(family)) == IOTALLY_KIND_LATENCY)
		return exp2((double)bucket / BUCKETS_PER_OCTAVE);
	return family_scale(family, 1ULL << bucket);
}
