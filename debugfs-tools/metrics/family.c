// SPDX-License-Identifier: GPL-2.0
/* Derive metric names from the tables of fields. docs/metrics.md has the rules. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/family.h"
#include "source/source.h"
#include "util/escape.h"
#include "util/message.h"
#include "util/units.h"

#define BUCKETS_PER_OCTAVE	8
/* 2^-20 s is about a microsecond. */
#define FIRST_LATENCY_EDGE	(-20 * BUCKETS_PER_OCTAVE)

/* Labels that the exporter or Prometheus sets, besides the names of the scopes. */
static const char *const reserved_labels[] = { "le", "quantile", "job", "instance" };

/* What the formats append to a family's name, and another family must therefore avoid. */
static const char *const reserved_suffixes[] = {
	"", "_total", "_created", "_bucket", "_count", "_sum", "_info",
};

static const struct source_metrics *metrics_of(const struct family_member *member)
{
	return &source_named(iotally_source_name(member->source))->metrics;
}

static bool is_reserved_label(const struct family_member *member, const char *name)
{
	if (!strcmp(name, metrics_of(member)->label))
		return true;
	for_each_kind(kind, ~0U)
		if (!strcmp(name, iotally_scope_name(kind)))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(reserved_labels); i++)
		if (!strcmp(name, reserved_labels[i]))
			return true;
	return false;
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
	enum iotally_scope scope = iotally_field_scope(member->field);
	enum iotally_unit unit = iotally_field_unit(member->field);
	const char *kind = scope == IOTALLY_SCOPE_DEVICE ? "" : iotally_scope_name(scope);
	const char *ending = "";
	char *base, *name;

	if (metrics_of(member)->prefix)
		base = format_text("%s_%s%s%s", metrics_of(member)->prefix, kind, *kind ? "_" : "", member->stem);
	else
		base = format_text("iotally_driver_%s_%s%s%s", iotally_source_name(member->source),
				   kind, *kind ? "_" : "", member->stem);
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
	const char *help = member->label.name ? iotally_field_family_help(member->field) :
						iotally_field_help(member->field);

	return escape(*help ? help : member->stem, ESCAPE_UTF8);
}

static void choose_edges(struct family *family, const struct family_member *member)
{
	int first = 0;

	family->edge_step = 1;
	if (iotally_field_kind(member->field) == IOTALLY_KIND_LATENCY) {
		family->edge_step = BUCKETS_PER_OCTAVE;
		first = FIRST_LATENCY_EDGE;
	} else if (family->unit == IOTALLY_UNIT_BYTES) {
		first = metrics_of(member)->first_size_edge;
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
	return !strcmp(one->stem, other->stem) &&
	       !strcmp(one->label.name ?: "", other->label.name ?: "") &&
	       !strcmp(iotally_source_name(one->source), iotally_source_name(other->source)) &&
	       iotally_field_scope(one->field) == iotally_field_scope(other->field) &&
	       same_shape(one->field, other->field);
}

/* Two fields of one source with the same label would be one series twice. */
static bool has_twin(const struct family *family, const struct family_member *member)
{
	for (size_t i = 0; member->label.name && i < family->nr_members; i++)
		if (family->members[i].source == member->source &&
		    !strcmp(family->members[i].label.value, member->label.value))
			return true;
	return false;
}

static void add_field(struct family_list *list, const struct iotally_source *source,
		      const struct iotally_field *field)
{
	struct family_member member = { source, field, 0, iotally_field_name(field), {} };
	struct family *family = NULL;

	while (iotally_source_scope_field(source, iotally_field_scope(field), member.index) != field)
		member.index++;
	if (iotally_field_family(field) && !is_reserved_label(&member, iotally_field_label(field))) {
		member.stem = iotally_field_family(field);
		member.label.name = iotally_field_label(field);
		member.label.value = escape(iotally_field_label_value(field), ESCAPE_UTF8);
	}
	for (size_t i = 0; !family && i < list->count; i++)
		if (are_related(list->families[i].members, &member) &&
		    !has_twin(&list->families[i], &member))
			family = &list->families[i];
	if (!family)
		family = add_family(list, &member);
	family->members = allocated(reallocarray(family->members, family->nr_members + 1,
						 sizeof(member)));
	family->members[family->nr_members++] = member;
}

struct family_list family_list_new(const struct iotally_snapshot *snapshot, unsigned int children)
{
	const struct iotally_source *source;
	const struct iotally_field *field;
	struct family_list list = {};

	for (size_t i = 0; (source = iotally_snapshot_source(snapshot, i)); i++)
		for (size_t j = 0; (field = iotally_source_field(source, j)); j++)
			add_field(&list, source, field);
	/* These come last, so that asking for them changes no other family's name. */
	for_each_kind(kind, children)
		for (size_t i = 0; (source = iotally_snapshot_source(snapshot, i)); i++)
			for (size_t j = 0; (field = iotally_source_scope_field(source, kind, j)); j++)
				add_field(&list, source, field);
	return list;
}

void family_list_free(struct family_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		for (size_t j = 0; j < list->families[i].nr_members; j++)
			free((char *)list->families[i].members[j].label.value);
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
