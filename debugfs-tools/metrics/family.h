/* SPDX-License-Identifier: GPL-2.0 */
/* Metric families: what the fields of a snapshot are called in Prometheus. */
#ifndef IOTALLY_FAMILY_H
#define IOTALLY_FAMILY_H

#include <iotally.h>

enum family_type {
	FAMILY_COUNTER,
	FAMILY_GAUGE,
	FAMILY_HISTOGRAM,
	FAMILY_INFO,
};

struct label {
	const char *name;
	const char *value;
};

/* A field, and the label that tells it from the family's other fields, if any. */
struct family_member {
	const struct iotally_source *source;
	const struct iotally_field *field;
	/* The field's number within its scope. */
	size_t index;
	const char *stem;
	struct label label;
};

/**
 * struct family - the series that share a name
 * @name: without the suffix that family_suffix() gives
 * @help: printable UTF-8
 * @type: how its values behave
 * @unit: of its values. Nanoseconds are exported as seconds.
 * @first_edge: of a histogram, the lowest bucket whose edge is a classic one
 * @edge_step: and the distance to the next, up to the last bucket that has an edge
 * @members: fields of one scope, kind, unit and range of buckets
 * @nr_members: 0 for a family that describes the exporter or a device
 */
struct family {
	const char *name;
	const char *help;
	enum family_type type;
	enum iotally_unit unit;
	int first_edge, edge_step;
	struct family_member *members;
	size_t nr_members;
};

struct family_list {
	struct family *families;
	size_t count;
};

/*
 * The families of a snapshot's devices and queues, and of these kinds of keyed
 * @children. They last as long as the snapshot does.
 */
struct family_list family_list_new(const struct iotally_snapshot *snapshot, unsigned int children);
void family_list_free(struct family_list *list);

/* "_total", "_info" or "". */
const char *family_suffix(const struct family *family);

/* A value or a sum in the unit of the metric. */
double family_scale(const struct family *family, uint64_t value);

/* The upper edge of a histogram's bucket, likewise. */
double family_edge(const struct family *family, int bucket);

/* The field that gives a histogram's kind and range of buckets. */
static inline const struct iotally_field *family_shape(const struct family *family)
{
	return family->members[0].field;
}

/* Visit the buckets whose upper edges are those of the classic histogram. */
#define for_each_classic_edge(bucket, family)					\
	for (int bucket = (family)->first_edge;					\
	     bucket < iotally_field_last_bucket(family_shape(family));		\
	     bucket += (family)->edge_step)

#endif /* IOTALLY_FAMILY_H */
