/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the bios that a task submits from those that only look so. For the task PMU. */
#ifndef IOTALLY_BLOCK_CLONES_H
#define IOTALLY_BLOCK_CLONES_H

#include <linux/bio.h>

/* While no probe of the task PMU is attached: allocate the tables, or else empty them. */
int iotally_clones_prepare(void);
void iotally_clones_exit(void);

/* The rest is for probes. */
void iotally_clone_announced(struct bio *bio, dev_t from);
void iotally_original_begins(struct bio *bio);
void iotally_original_ends(struct bio *bio);
bool iotally_is_parked_clone(struct bio *bio);

#endif /* IOTALLY_BLOCK_CLONES_H */
