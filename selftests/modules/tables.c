// SPDX-License-Identifier: GPL-2.0
/* The tables that "register" can name: "good", and one for each reason to refuse. */

#include <linux/string.h>

#include "test.h"

#define FIELD(name, help, kind, unit) \
	{ name, help, IOTALLY_SCOPE_DEVICE, IOTALLY_KIND_##kind, IOTALLY_UNIT_##unit }
#define TIMES8(s) s s s s s s s s

static const struct {
	const char *id;
	const char *source;
	unsigned int nr_fields;
	struct iotally_field fields[2];
} bad[] = {
	{ "empty", "bad", 0 },
	{ "source_name", "Bad", 1, { FIELD("a", "A", COUNTER, COUNT) } },
	{ "source_taken", "block", 1, { FIELD("a", "A", COUNTER, COUNT) } },
	{ "field_name", "bad", 1, { FIELD("9 lives", "A", COUNTER, COUNT) } },
	{ "no_name", "bad", 1, { FIELD(NULL, "A", COUNTER, COUNT) } },
	{ "long_name", "bad", 1, { FIELD(TIMES8(TIMES8("a")), "A", COUNTER, COUNT) } },
	{ "reserved", "bad", 1, { FIELD("disabled", "A", COUNTER, COUNT) } },
	{ "two_lines", "bad", 1, { FIELD("a", "A\nB", COUNTER, COUNT) } },
	{ "long_help", "bad", 1, { FIELD("a", TIMES8(TIMES8("help")), COUNTER, COUNT) } },
	{ "unit", "bad", 1, { FIELD("a", "A", LATENCY, BYTES) } },
	{ "gauge", "bad", 1, { { "a", "A", IOTALLY_SCOPE_CGROUP, IOTALLY_KIND_GAUGE } } },
	{ "label", "bad", 1, { { "a", "A", IOTALLY_LABEL(all, device, a, "All") } } },
	{ "same_label", "bad", 2, { { "a", "A", IOTALLY_LABEL(all, key, a, "All") },
				    { "b", "B", IOTALLY_LABEL(all, key, a, "All") } } },
	{ "scope", "bad", 1, { { "a", "A", IOTALLY_NR_SCOPES } } },
	{ "twice", "bad", 2, { FIELD("a", "A", COUNTER, COUNT), FIELD("a", "B", LOG2, COUNT) } },
};

static int register_table(const struct iotally_table *table, const char *name,
			  unsigned int nr_queues)
{
	return __iotally_register_device(NULL, &test_stats.handle, table, name,
					 __iotally_queues(nr_queues));
}

static int register_many(unsigned int count, enum iotally_kind kind, const char *name)
{
	static struct iotally_field fields[IOTALLY_MAX_FIELDS + 1];
	static char names[ARRAY_SIZE(fields)][12];
	struct iotally_table table = { "many", fields, count };
	unsigned int i;

	for (i = 0; i < count; i++) {
		snprintf(names[i], sizeof(names[i]), "f%u", i);
		fields[i] = (struct iotally_field)FIELD(names[i], "A", COUNTER, NS);
		fields[i].kind = kind;
	}
	return register_table(&table, name, 0);
}

int test_register_table(const char *id, const char *name, unsigned int nr_queues)
{
	unsigned int i;

	if (test_stats.handle.device)
		return -EBUSY;
	if (!strcmp(id, "good"))
		return iotally_register(&test_stats, &test_source, name, nr_queues);
	if (!strcmp(id, "primary"))
		return register_table(&(struct iotally_table){ "second", test_fields, 1,
							       IOTALLY_PRIMARY }, name, 0);
	if (!strcmp(id, "most_fields"))
		return register_many(IOTALLY_MAX_FIELDS, IOTALLY_KIND_COUNTER, name);
	if (!strcmp(id, "too_many_fields"))
		return register_many(IOTALLY_MAX_FIELDS + 1, IOTALLY_KIND_COUNTER, name);
	if (!strcmp(id, "too_many_buckets"))
		return register_many(16, IOTALLY_KIND_LATENCY, name);
	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		struct iotally_table table = { bad[i].source, bad[i].fields, bad[i].nr_fields };

		if (!strcmp(id, bad[i].id))
			return register_table(&table, name, nr_queues);
	}
	return -ENOTTY;
}
