// SPDX-License-Identifier: GPL-2.0
/* The records of a snapshot, as docs/snapshot.md defines them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"
#include "words.h"

static const char *const scope_names[] = {
	[IOTALLY_SCOPE_DEVICE] = "device",
	[IOTALLY_SCOPE_QUEUE] = "queue",
};

static const char *const kind_names[] = {
	[IOTALLY_KIND_COUNTER] = "counter",
	[IOTALLY_KIND_GAUGE] = "gauge",
	[IOTALLY_KIND_LATENCY] = "latency",
	[IOTALLY_KIND_LOG2] = "log2",
};

static const char *const unit_names[] = {
	[IOTALLY_UNIT_COUNT] = "count",
	[IOTALLY_UNIT_BYTES] = "bytes",
	[IOTALLY_UNIT_NS] = "ns",
};

static int find_name(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(names[i], name))
			return i;
	return -1;
}

static int too_many(const char *what, int limit)
{
	return iot_fail(EFBIG, "more than %d %s, which is the limit", limit, what);
}

static int check_version(const char *format, uint64_t version)
{
	if (version == FORMAT_VERSION)
		return 0;
	return iot_fail(EPROTONOSUPPORT,
			"%s version %" PRIu64 " is unknown to this iotally: install a newer one",
			format, version);
}

static int parse_recording(char *rest)
{
	uint64_t version;
	const struct iot_key key = { "version", .number = &version };

	if (iot_parse_keys(RECORDING_MAGIC, rest, &key, 1) < 0)
		return -1;
	return check_version("recording", version);
}

static int parse_header(struct iot_parser *parser, char *rest)
{
	uint64_t version = FORMAT_VERSION, time_ns, realtime_ns;
	struct iotally_snapshot *snapshot;
	const char *load;
	const struct iot_key keys[] = {
		{ "version", .number = &version },
		{ "load", .text = &load },
		{ "time_ns", .number = &time_ns },
		{ "realtime_ns", .number = &realtime_ns },
	};
	int size = iot_parse_keys(SNAPSHOT_MAGIC, rest, keys, ARRAY_SIZE(keys));

	/* Another version may well have other keys. */
	if (check_version("snapshot", version) || size < 0)
		return -1;

	snapshot = iot_zalloc(sizeof(*snapshot));
	if (!snapshot)
		return -1;
	parser->snapshot = snapshot;
	snapshot->time_ns = time_ns;
	snapshot->realtime_ns = realtime_ns;
	snapshot->load = iot_strdup(&snapshot->arena, load);
	return snapshot->load ? 0 : -1;
}

static int compare_keys(const void *left, const void *right)
{
	const struct iot_entry *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

/* Sort what was @collected for the device, and move all but the zeros to @out. */
static int store_values(struct iotally_device *device, struct iot_values *collected,
			struct iot_values *out)
{
	struct iot_entry *entries = collected->entries;
	size_t count = collected->count;

	if (!count)
		return 0;
	collected->count = 0;
	qsort(entries, count, sizeof(*entries), compare_keys);
	out->entries = iot_alloc(&device->snapshot->arena, count * sizeof(*entries));
	if (!out->entries)
		return -1;

	for (size_t i = 0; i < count; i++) {
		unsigned int field = iot_key_field(entries[i].key);

		if (i && entries[i].key == entries[i - 1].key)
			return iot_damaged("device %.64s, above this line, has %.64s twice",
					   device->name, device->source->fields[field].name);
		if (entries[i].value && !iot_is_absent(device, field))
			out->entries[out->count++] = entries[i];
	}
	return 0;
}

/* End the source or device that records have belonged to. */
static int end_section(struct iot_parser *parser)
{
	struct iotally_device *device = parser->device;

	parser->source = NULL;
	parser->field = NULL;
	parser->device = NULL;
	if (!device)
		return 0;
	return store_values(device, &parser->raw, &device->values) ?:
	       store_values(device, &parser->base, &device->base);
}

static const struct iotally_source *find_source(const struct iotally_snapshot *snapshot,
						uint64_t id)
{
	for (size_t i = 0; i < snapshot->nr_sources; i++)
		if (snapshot->sources[i]->id == id)
			return snapshot->sources[i];
	return NULL;
}

static int parse_source(struct iot_parser *parser, char *rest)
{
	const char *name;
	uint64_t id;
	const struct iot_key keys[] = {
		{ "id", .number = &id },
		{ "name", .text = &name },
	};

	if (end_section(parser) || iot_parse_keys("source", rest, keys, ARRAY_SIZE(keys)) < 0)
		return -1;
	if (find_source(parser->snapshot, id))
		return iot_damaged("source %" PRIu64 " is described twice", id);
	if (parser->snapshot->nr_sources == MAX_SOURCES)
		return too_many("sources", MAX_SOURCES);
	parser->source = iot_source_new(parser->snapshot, id, name);
	return parser->source ? 0 : -1;
}

static int parse_range(struct iotally_field *field, const char *first, const char *last)
{
	bool latency = field->kind == IOTALLY_KIND_LATENCY;
	int min = latency ? MIN_LATENCY_BUCKET : 0;
	int max = latency ? MAX_LATENCY_BUCKET : MAX_LOG2_BUCKET;

	if (!first || !last)
		return iot_damaged("the histogram %.64s lacks first= or last=", field->name);
	return iot_parse_bucket(field->name, first, min, max - 1, &field->first) ?:
	       iot_parse_bucket(field->name, last, field->first + 1, max, &field->last);
}

static int parse_field(struct iot_parser *parser, char *rest)
{
	const char *scope_name, *kind_name, *unit_name, *first = NULL, *last = NULL;
	struct iotally_field field = { .help = "" };
	uint64_t event = UINT64_MAX;
	const struct iot_key keys[] = {
		{ "scope", .text = &scope_name },
		{ "name", .text = &field.name },
		{ "kind", .text = &kind_name },
		{ "unit", .text = &unit_name },
		{ "first", .text = &first, .optional = true },
		{ "last", .text = &last, .optional = true },
		{ "event", .number = &event, .optional = true },
	};
	int scope, kind, unit;

	if (!parser->source)
		return iot_damaged("a field record must follow a source record");
	if (iot_parse_keys("field", rest, keys, ARRAY_SIZE(keys)) < 0)
		return -1;
	if (!iot_is_name(field.name))
		return iot_damaged("'%.64s' is not a valid name for a field", field.name);

	/* A field of a later module that cannot be shown is skipped, with its values. */
	parser->field = NULL;
	scope = find_name(scope_names, ARRAY_SIZE(scope_names), scope_name);
	kind = find_name(kind_names, ARRAY_SIZE(kind_names), kind_name);
	unit = find_name(unit_names, ARRAY_SIZE(unit_names), unit_name);
	if (scope < 0 || kind < 0 || unit < 0)
		return 0;
	field.scope = scope;
	field.kind = kind;
	field.unit = unit;
	field.event = event <= INT_MAX ? (int)event : -1;

	if (iotally_field_is_histogram(&field) && parse_range(&field, first, last))
		return -1;
	if (iotally_source_find(parser->source, field.scope, field.name))
		return iot_damaged("the field %.64s is described twice", field.name);
	if (parser->source->nr_fields == MAX_FIELDS)
		return too_many("fields in a source", MAX_FIELDS);
	parser->field = iot_source_add(parser->snapshot, parser->source, &field);
	return parser->field ? 0 : -1;
}

static int parse_help(struct iot_parser *parser, char *rest)
{
	if (!parser->field)
		return 0;
	while (iot_is_blank(*rest))
		rest++;
	parser->field->help = iot_strdup(&parser->snapshot->arena, rest);
	return parser->field->help ? 0 : -1;
}

static int parse_device(struct iot_parser *parser, char *rest)
{
	struct iotally_snapshot *snapshot = parser->snapshot;
	uint64_t source, enabled, queues = 0;
	struct iotally_device record = {};
	const struct iot_key keys[] = {
		{ "id", .number = &record.id },
		{ "name", .text = &record.name },
		{ "source", .number = &source },
		{ "enabled", .number = &enabled },
		{ "time_ns", .number = &record.time_ns },
		{ "created_ns", .number = &record.created_ns },
		{ "resets", .number = &record.resets },
		{ "reset_ns", .number = &record.reset_ns },
		{ "queues", .number = &queues, .optional = true },
	};
	int size;

	if (end_section(parser))
		return -1;
	size = iot_parse_keys("device", rest, keys, ARRAY_SIZE(keys));
	if (size < 0)
		return -1;
	if (!*record.name)
		return iot_damaged("the device's name is empty");
	if (snapshot->nr_devices && record.id <= snapshot->devices[snapshot->nr_devices - 1]->id)
		return iot_damaged("device id %" PRIu64 " is not above the one before it", record.id);
	if (snapshot->nr_devices == MAX_DEVICES)
		return too_many("devices", MAX_DEVICES);
	if (queues > MAX_QUEUES)
		return too_many("queues in a device", MAX_QUEUES);
	record.source = find_source(snapshot, source);
	if (!record.source)
		return iot_damaged("source %" PRIu64 " has not been described", source);

	record.snapshot = snapshot;
	record.enabled = enabled;
	record.nr_queues = queues;
	record.elapsed_ns = iot_sub(record.time_ns, record.created_ns);
	record.attrs_size = size;
	record.attrs = iot_memdup(&snapshot->arena, rest, size);
	if (!record.attrs)
		return -1;
	record.name = record.attrs + (record.name - rest);

	parser->queue = NO_QUEUE;
	parser->device = iot_device_new(snapshot);
	if (!parser->device)
		return -1;
	*parser->device = record;
	return 0;
}

static int parse_absent(struct iot_parser *parser, char *rest)
{
	const char *name;

	while ((name = iot_next_word(&rest))) {
		const struct iotally_field *field = iotally_device_field(parser->device, name);

		if (field && iot_set_absent(parser->device, field->index))
			return -1;
		if (!field && !iot_is_name(name))
			return iot_damaged("'%.64s' is not a valid name for a field", name);
	}
	return 0;
}

static int parse_queue(struct iot_parser *parser, char *rest)
{
	uint64_t queue;

	if (iot_parse_number("the queue", iot_next_word(&rest) ?: "", &queue))
		return -1;
	if (queue >= parser->device->nr_queues)
		return iot_damaged("there is no queue %" PRIu64 " in a device with queues=%u",
				   queue, parser->device->nr_queues);
	parser->queue = queue;
	return 0;
}

static const struct iotally_field *current_field(const struct iot_parser *parser, const char *name)
{
	return iotally_source_find(parser->device->source, parser->queue == NO_QUEUE ?
				   IOTALLY_SCOPE_DEVICE : IOTALLY_SCOPE_QUEUE, name);
}

static int collect(struct iot_values *values, uint64_t key, const char *name, const char *text)
{
	struct iot_entry *entries = iot_grow(values->entries, values->count, sizeof(*entries));

	if (!entries)
		return -1;
	values->entries = entries;
	entries[values->count].key = key;
	return iot_parse_number(name, text, &entries[values->count++].value);
}

static int parse_values(struct iot_parser *parser, char *rest, struct iot_values *values)
{
	char *name, *text;
	int ret;

	while ((ret = iot_next_pair(&rest, &name, &text)) > 0) {
		const struct iotally_field *field = current_field(parser, name);

		if (field && collect(values, iot_key(parser->queue, field, 0), name, text))
			return -1;
	}
	return ret;
}

static int parse_buckets(struct iot_parser *parser, char *rest, struct iot_values *values)
{
	const char *name = iot_next_word(&rest) ?: "";
	const struct iotally_field *field = current_field(parser, name);
	char *index, *text;
	int ret, bucket;

	if (!field && iot_is_name(name))
		return 0;
	if (!field || !iotally_field_is_histogram(field))
		return iot_damaged("'%.64s' is not a histogram", name);
	while ((ret = iot_next_pair(&rest, &index, &text)) > 0)
		if (iot_parse_bucket(name, index, field->first, field->last, &bucket) ||
		    collect(values, iot_key(parser->queue, field, BUCKET_SLOT(bucket)), name, text))
			return -1;
	return ret;
}

static int parse_raw(struct iot_parser *parser, char *rest)
{
	return parse_values(parser, rest, &parser->raw);
}

static int parse_base(struct iot_parser *parser, char *rest)
{
	return parse_values(parser, rest, &parser->base);
}

static int parse_raw_buckets(struct iot_parser *parser, char *rest)
{
	return parse_buckets(parser, rest, &parser->raw);
}

static int parse_base_buckets(struct iot_parser *parser, char *rest)
{
	return parse_buckets(parser, rest, &parser->base);
}

static int parse_end(struct iot_parser *parser, char *rest)
{
	uint64_t devices;
	const struct iot_key key = { "devices", .number = &devices };

	if (end_section(parser) || iot_parse_keys("end", rest, &key, 1) < 0)
		return -1;
	if (devices != parser->snapshot->nr_devices)
		return iot_damaged("the snapshot should have %" PRIu64 " devices, and has %zu",
				   devices, parser->snapshot->nr_devices);
	return 1;
}

/* The most frequent come first. */
static const struct record {
	const char *type;
	int (*parse)(struct iot_parser *parser, char *rest);
	bool of_device;
} records[] = {
	{ "device", parse_device, false },
	{ "absent", parse_absent, true },
	{ "raw", parse_raw, true },
	{ "raw-buckets", parse_raw_buckets, true },
	{ "base", parse_base, true },
	{ "base-buckets", parse_base_buckets, true },
	{ "queue", parse_queue, true },
	{ "field", parse_field, false },
	{ "help", parse_help, false },
	{ "source", parse_source, false },
	{ "end", parse_end, false },
};

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Between snapshots anything goes, such as the rest of a mail, but for a lost header. */
static int parse_outside(struct iot_parser *parser, const char *type, char *rest)
{
	if (!strcmp(type, SNAPSHOT_MAGIC))
		return parse_header(parser, rest);
	if (!strcmp(type, RECORDING_MAGIC))
		return parse_recording(rest);
	if ((!strcmp(type, "device") && starts_with(rest, "id=")) ||
	    (!strcmp(type, "end") && starts_with(rest, "devices=")))
		return iot_damaged("no " SNAPSHOT_MAGIC " line comes before this %s record", type);
	return 0;
}

/* Unknown records are skipped, unless that would silently drop values. */
static int parse_unknown(const struct iot_parser *parser, const char *type)
{
	if (!strcmp(type, SNAPSHOT_MAGIC) || !strcmp(type, RECORDING_MAGIC))
		return iot_damaged("the snapshot before this line has no end record");
	if (strchr(type, '=') || (parser->device && iotally_device_field(parser->device, type)))
		return iot_damaged("'%.64s' continues a line that was wrapped", type);
	for (const char *c = type; parser->device && *c; c++)
		if (*c < '!' || *c > '~')
			return iot_damaged("'%.64s' is not the type of a record", type);
	return 0;
}

int iot_parse_line(struct iot_parser *parser, char *line)
{
	const char *type = iot_next_word(&line);

	if (!type)
		return 0;
	if (!parser->snapshot)
		return parse_outside(parser, type, line);

	for (const struct record *r = records; r < records + ARRAY_SIZE(records); r++) {
		if (strcmp(type, r->type))
			continue;
		if (r->of_device && !parser->device)
			return iot_damaged("a %s record must follow a device record", type);
		return r->parse(parser, line);
	}
	return parse_unknown(parser, type);
}

void iot_parser_free(struct iot_parser *parser)
{
	iotally_snapshot_free(parser->snapshot);
	free(parser->raw.entries);
	free(parser->base.entries);
}
