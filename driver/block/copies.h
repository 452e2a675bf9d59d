/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the bios that a task submits from those that only look so. For the task PMU. */
#ifndef IOTALLY_COPIES_H
#define IOTALLY_COPIES_H

#include <linux/bio.h>

/* While no probe of the task PMU is attached: allocate the tables, or else empty them. */
int iotally_copies_prepare(void);
void iotally_copies_exit(void);

/* The rest is for probes. */
void iotally_copy_announced(struct bio *bio, dev_t from);
void iotally_original_begins(struct bio *bio);
void iotally_original_ends(struct bio *bio);
bool iotally_is_copy(struct bio *bio);

/* For a bio that is counted before io.max holds it, and must not be counted again after. */
bool iotally_mark_counted(struct bio *bio);
bool iotally_unmark_counted(struct bio *bio);

#endif /* IOTALLY_COPIES_H */
