/* SPDX-License-Identifier: GPL-2.0 */
/* The values of a disk that are worked out when someone reads them. */
#ifndef IOTALLY_BLOCK_GAUGES_H
#define IOTALLY_BLOCK_GAUGES_H

#include "block/disk.h"

void iotally_gauges_start(struct iotally_hwq *hwq, u64 now);
void iotally_gauges_sample(struct iotally_disk *disk, struct iotally_sample *sample);

#endif /* IOTALLY_BLOCK_GAUGES_H */
