// SPDX-License-Identifier: GPL-2.0
/* Sources and their fields. */
#include <string.h>

#include "internal.h"

/* FNV-1a */
#define HASH_SEED	0xcbf29ce484222325ULL

static uint64_t hash_value(uint64_t hash, unsigned int value)
{
	return (hash ^ value) * 0x100000001b3ULL;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = hash_value(hash, (unsigned char)*text++);
	return hash;
}

/* The slot that holds the field, or the empty one where it would go. */
static size_t find_slot(const struct iotally_source *source, enum iotally_scope scope,
			const char *name)
{
	size_t slot = hash_text(HASH_SEED, name) % ARRAY_SIZE(source->slots);

	while (source->slots[slot]) {
		const struct iotally_field *field = &source->fields[source->slots[slot] - 1];

		if (field->scope == scope && !strcmp(field->name, name))
			break;
		slot = (slot + 1) % ARRAY_SIZE(source->slots);
	}
	return slot;
}

struct iotally_source *iot_source_new(struct iotally_snapshot *snapshot, uint64_t id,
				      const char *name)
{
	struct iotally_source *source, **sources;

	sources = iot_grow(snapshot->sources, snapshot->nr_sources, sizeof(*sources));
	if (!sources)
		return NULL;
	snapshot->sources = sources;

	source = iot_alloc(&snapshot->arena, sizeof(*source));
	if (!source)
		return NULL;
	source->id = id;
	source->digest = hash_text(HASH_SEED, name);
	source->name = iot_strdup(&snapshot->arena, name);
	if (!source->name)
		return NULL;
	sources[snapshot->nr_sources++] = source;
	return source;
}

/* The caller has checked that there is room, and that the name is new. */
struct iotally_field *iot_source_add(struct iotally_snapshot *snapshot,
				     struct iotally_source *source,
				     const struct iotally_field *field)
{
	const int shape[] = { field->scope, field->kind, field->unit, field->first, field->last };
	struct iotally_field *copy = iot_grow(source->fields, source->nr_fields, sizeof(*copy));

	if (!copy)
		return NULL;
	source->fields = copy;
	copy += source->nr_fields;

	*copy = *field;
	copy->index = source->nr_fields;
	copy->name = iot_strdup(&snapshot->arena, field->name);
	copy->help = iot_strdup(&snapshot->arena, field->help);
	if (!copy->name || !copy->help)
		return NULL;
	source->slots[find_slot(source, field->scope, field->name)] = ++source->nr_fields;

	source->digest = hash_text(source->digest, field->name);
	for (size_t i = 0; i < ARRAY_SIZE(shape); i++)
		source->digest = hash_value(source->digest, shape[i]);
	return copy;
}

bool iot_source_equal(const struct iotally_source *a, const struct iotally_source *b)
{
	return a->digest == b->digest && a->nr_fields == b->nr_fields;
}

const struct iotally_source *iot_source_adopt(struct iotally_snapshot *snapshot,
					      const struct iotally_source *source)
{
	struct iotally_source *copy;

	for (size_t i = 0; i < snapshot->nr_sources; i++)
		if (iot_source_equal(snapshot->sources[i], source))
			return snapshot->sources[i];

	copy = iot_source_new(snapshot, source->id, source->name);
	for (size_t i = 0; copy && i < source->nr_fields; i++)
		if (!iot_source_add(snapshot, copy, &source->fields[i]))
			return NULL;
	return copy;
}

const char *iotally_source_name(const struct iotally_source *source)
{
	return source->name;
}

size_t iotally_source_nr_fields(const struct iotally_source *source)
{
	return source->nr_fields;
}

const struct iotally_field *iotally_source_field(const struct iotally_source *source, size_t index)
{
	return index < source->nr_fields ? &source->fields[index] : NULL;
}

const struct iotally_field *iotally_source_find(const struct iotally_source *source,
						enum iotally_scope scope, const char *name)
{
	unsigned int number = source->slots[find_slot(source, scope, name)];

	return number ? &source->fields[number - 1] : NULL;
}

const char *iotally_field_name(const struct iotally_field *field)
{
	return field->name;
}

const char *iotally_field_help(const struct iotally_field *field)
{
	return field->help;
}

enum iotally_scope iotally_field_scope(const struct iotally_field *field)
{
	return field->scope;
}

enum iotally_kind iotally_field_kind(const struct iotally_field *field)
{
	return field->kind;
}

enum iotally_unit iotally_field_unit(const struct iotally_field *field)
{
	return field->unit;
}

bool iotally_field_is_histogram(const struct iotally_field *field)
{
	return field->kind == IOTALLY_KIND_LATENCY || field->kind == IOTALLY_KIND_LOG2;
}

int iotally_field_event(const struct iotally_field *field)
{
	return field->event;
}

int iotally_field_first_bucket(const struct iotally_field *field)
{
	return field->first;
}

int iotally_field_last_bucket(const struct iotally_field *field)
{
	return field->last;
}

uint64_t iotally_field_edge(const struct iotally_field *field, int bucket)
{
	if (bucket < field->first)
		return 0;
	return bucket < field->last ? iot_bucket_edge(field->kind, bucket) : UINT64_MAX;
}
