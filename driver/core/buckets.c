// SPDX-License-Identifier: GPL-2.0
/* The edges of the histograms' buckets. */

#include <linux/cache.h>
#include <linux/export.h>

#include "core/source.h"

/* The largest whole number of nanoseconds in each latency bucket. */
static u64 edges[IOTALLY_LATENCY_BUCKETS] __ro_after_init;
/* The bucket of each slice's lowest value. */
static u8 slices[64 << IOTALLY_SLICE_BITS] __ro_after_init;

/* Others see both as constant, so the compiler finds one bucket for several histograms. */
extern const u64 iotally_latency_edges[IOTALLY_LATENCY_BUCKETS] __alias(edges);
EXPORT_SYMBOL_GPL(iotally_latency_edges);
extern const u8 iotally_latency_slices[64 << IOTALLY_SLICE_BITS] __alias(slices);
EXPORT_SYMBOL_GPL(iotally_latency_slices);

/* floor(2^(i/8) * 10^9) for i = 56 to 63. Halving and rounding down gives all lower edges. */
#define TOP_OCTAVE 56
static const u64 top_octave[8] __initconst = {
	128000000000, 139584989781, 152218510720, 165995462995,
	181019335983, 197402985652, 215269482304, 234753035060,
};

void __init iotally_buckets_init(void)
{
	unsigned int bucket, shift, top;

	for (bucket = 0; bucket < IOTALLY_LATENCY_BUCKETS - 1; bucket++) {
		int i = IOTALLY_LATENCY_FIRST + (int)bucket;

		edges[bucket] = top_octave[i & 7] >> (TOP_OCTAVE - (i & ~7)) / 8;
	}
	edges[bucket] = U64_MAX;

	/* Values below the first of these are in bucket 0, as the table says already. */
	bucket = 0;
	for (shift = 0; shift < 64 - IOTALLY_SLICE_BITS; shift++) {
		for (top = BIT(IOTALLY_SLICE_BITS); top < 2 * BIT(IOTALLY_SLICE_BITS); top++) {
			u64 lowest = (u64)top << shift;

			while (lowest > edges[bucket])
				bucket++;
			slices[__iotally_latency_slice(lowest)] = bucket;
		}
	}
}

/* The index that readers know a histogram's bucket 0 by. */
int iotally_bucket_first(const struct iotally_column *column)
{
	if (column->field.kind == IOTALLY_KIND_LATENCY)
		return IOTALLY_LATENCY_FIRST;
	return IOTALLY_LOG2_FIRST;
}

/* The largest value in any bucket but the last. */
u64 iotally_bucket_edge(const struct iotally_column *column, unsigned int bucket)
{
	if (column->field.kind == IOTALLY_KIND_LATENCY)
		return edges[bucket];
	return BIT_ULL(bucket);
}
