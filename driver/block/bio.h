/* SPDX-License-Identifier: GPL-2.0 */
/* The probes for bio-based disks, and their table of bios in flight. */
#ifndef IOTALLY_BLOCK_BIO_H
#define IOTALLY_BLOCK_BIO_H

#include "block/disk.h"
#include "lib/probe.h"

extern struct iotally_probes iotally_bio_probes;
int iotally_bio_check_param(void);
int iotally_bio_prepare(void);
void iotally_bio_sweep(struct iotally_disk *disk);
u64 iotally_bio_oldest(struct iotally_disk *disk, u64 oldest);
void iotally_bio_exit(void);

#endif /* IOTALLY_BLOCK_BIO_H */
