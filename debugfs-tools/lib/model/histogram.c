// SPDX-License-Identifier: GPL-2.0
/* Buckets, their edges, and percentiles. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/model/model.h"

#define BUCKETS_PER_OCTAVE	8
#define MILLION			1000000

struct iotally_histogram {
	/* The buckets of the first field that was added. */
	bool shaped;
	enum iotally_kind kind;
	int first, last;

	uint64_t count, sum;
	int lowest, highest;
	uint64_t slots[BUCKET_SLOT(MAX_LATENCY_BUCKET) + 1];
};

static uint64_t latency_ns(double bucket)
{
	return llround(exp2(bucket / BUCKETS_PER_OCTAVE) * 1e9);
}

uint64_t iot_bucket_edge(enum iotally_kind kind, int bucket)
{
	return kind == IOTALLY_KIND_LATENCY ? latency_ns(bucket) : 1ULL << bucket;
}

struct iotally_histogram *iotally_histogram_new(void)
{
	struct iotally_histogram *histogram = iot_zalloc(sizeof(*histogram));

	if (histogram)
		iotally_histogram_clear(histogram);
	return histogram;
}

void iotally_histogram_free(struct iotally_histogram *histogram)
{
	free(histogram);
}

void iotally_histogram_clear(struct iotally_histogram *histogram)
{
	for (int bucket = histogram->lowest; bucket <= histogram->highest; bucket++)
		histogram->slots[BUCKET_SLOT(bucket)] = 0;
	histogram->shaped = false;
	histogram->count = 0;
	histogram->sum = 0;
	histogram->lowest = MAX_LATENCY_BUCKET;
	histogram->highest = MIN_LATENCY_BUCKET;
}

static bool take_shape(struct iotally_histogram *histogram, const struct iotally_field *field)
{
	if (histogram->shaped)
		return histogram->kind == field->kind && histogram->first == field->first &&
		       histogram->last == field->last;
	histogram->shaped = true;
	histogram->kind = field->kind;
	histogram->first = field->first;
	histogram->last = field->last;
	return true;
}

bool iotally_histogram_add_scope(struct iotally_histogram *histogram,
				 const struct iotally_device *device, size_t index,
				 const struct iotally_field *field)
{
	uint64_t key, last_key;
	const struct iot_values *values = iot_locate(device, index, field, &key);
	size_t at;

	if (!values || !iotally_field_is_histogram(field) || !take_shape(histogram, field))
		return false;
	at = iot_values_seek(values, key);
	if (at < values->count && values->entries[at].key == key)
		histogram->sum = iot_add(histogram->sum, values->entries[at++].value);

	last_key = key + BUCKET_SLOT(field->last);
	for (; at < values->count && values->entries[at].key <= last_key; at++) {
		const struct iot_entry *entry = &values->entries[at];
		int bucket = iot_key_bucket(entry->key);
		uint64_t *slot = &histogram->slots[BUCKET_SLOT(bucket)];

		*slot = iot_add(*slot, entry->value);
		histogram->count = iot_add(histogram->count, entry->value);
		if (bucket < histogram->lowest)
			histogram->lowest = bucket;
		if (bucket > histogram->highest)
			histogram->highest = bucket;
	}
	return true;
}

bool iotally_histogram_add(struct iotally_histogram *histogram,
			   const struct iotally_device *device, const struct iotally_field *field)
{
	return iotally_histogram_add_scope(histogram, device, 0,
					   iot_field_in(IOTALLY_SCOPE_DEVICE, field));
}

bool iotally_histogram_add_queue(struct iotally_histogram *histogram,
				 const struct iotally_device *device, unsigned int queue,
				 const struct iotally_field *field)
{
	return iotally_histogram_add_scope(histogram, device, queue,
					   iot_field_in(IOTALLY_SCOPE_QUEUE, field));
}

uint64_t iotally_histogram_count(const struct iotally_histogram *histogram)
{
	return histogram->count;
}

uint64_t iotally_histogram_sum(const struct iotally_histogram *histogram)
{
	return histogram->sum;
}

int iotally_histogram_lowest(const struct iotally_histogram *histogram)
{
	return histogram->lowest;
}

int iotally_histogram_highest(const struct iotally_histogram *histogram)
{
	return histogram->highest;
}

uint64_t iotally_histogram_bucket(const struct iotally_histogram *histogram, int bucket)
{
	if (bucket < histogram->lowest || bucket > histogram->highest)
		return 0;
	return histogram->slots[BUCKET_SLOT(bucket)];
}

/* In integers, because 99.9% of 1000 is a little over 999 in floating point. */
static uint64_t nearest_rank(uint64_t count, double percent)
{
	uint64_t parts = llround(fmin(fmax(percent, 0), 100) * (MILLION / 100));

	return count / MILLION * parts + (count % MILLION * parts + MILLION - 1) / MILLION;
}

static uint64_t typical_value(const struct iotally_histogram *histogram, int bucket)
{
	if (bucket == histogram->last)
		return iot_bucket_edge(histogram->kind, bucket - 1);
	if (histogram->kind == IOTALLY_KIND_LOG2)
		return iot_bucket_edge(histogram->kind, bucket);
	return bucket == histogram->first ? latency_ns(bucket) / 2 : latency_ns(bucket - 0.5);
}

uint64_t iotally_histogram_percentile(const struct iotally_histogram *histogram, double percent)
{
	uint64_t rank = nearest_rank(histogram->count, percent), seen = 0;

	for (int bucket = histogram->lowest; bucket <= histogram->highest; bucket++) {
		seen = iot_add(seen, histogram->slots[BUCKET_SLOT(bucket)]);
		if (seen >= rank)
			return typical_value(histogram, bucket);
	}
	return 0;
}
