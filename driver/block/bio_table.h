/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bios in flight on bio-based disks and on multipath heads.
 *
 * A bio has no field for us, and is trimmed and advanced on its way. So one
 * table for all disks holds what it was at submission, under its address.
 */
#ifndef IOTALLY_BIO_TABLE_H
#define IOTALLY_BIO_TABLE_H

#include "block/disk.h"

struct iotally_bio_entry {
	struct iotally_disk *disk;
	u64 submitted;
	sector_t sector;
	unsigned int bytes;
	u16 cpu;
	u8 op;
	u8 partno;
};

extern unsigned int iotally_bio_slots;

int iotally_bio_check_param(void);
int iotally_bio_table_prepare(void);
void iotally_bio_table_exit(void);

/* For probes. Calls for the same bio must not overlap. */
bool iotally_bio_put(struct bio *bio, const struct iotally_bio_entry *entry);
bool iotally_bio_take(struct bio *bio, u64 *now, struct iotally_bio_entry *entry);

void iotally_bio_sweep(struct iotally_disk *disk);
void iotally_bio_census(struct iotally_disk *disk, u64 began, u64 *oldest, u64 *ages);

#endif /* IOTALLY_BIO_TABLE_H */
