/* SPDX-License-Identifier: GPL-2.0 */
/* The edges of the histograms' buckets. */
#ifndef IOTALLY_CORE_BUCKETS_H
#define IOTALLY_CORE_BUCKETS_H

#include "core/source.h"

void iotally_buckets_init(void);
int iotally_bucket_first(const struct iotally_column *column);
u64 iotally_bucket_edge(const struct iotally_column *column, unsigned int bucket);

#endif /* IOTALLY_CORE_BUCKETS_H */
