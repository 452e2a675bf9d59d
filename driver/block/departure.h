/* SPDX-License-Identifier: GPL-2.0 */
/* The end of a removed disk. */
#ifndef IOTALLY_BLOCK_DEPARTURE_H
#define IOTALLY_BLOCK_DEPARTURE_H

#include "block/disk.h"

void iotally_disk_depart(struct iotally_disk *disk);
void iotally_departures_flush(void);

#endif /* IOTALLY_BLOCK_DEPARTURE_H */
