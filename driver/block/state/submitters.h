/* SPDX-License-Identifier: GPL-2.0 */
/* Who submitted each bio. The table exists only while someone traces. */
#ifndef IOTALLY_BLOCK_SUBMITTERS_H
#define IOTALLY_BLOCK_SUBMITTERS_H

#include <linux/bio.h>

#include "events/event.h"

int iotally_submitters_begin(void);
void iotally_submitters_end(void);

/* For probes. Calls for the same bio must not overlap. */
void iotally_submitter_is_current(struct bio *bio);
void iotally_submitter_split(struct bio *front, struct bio *rest);
const struct iotally_submitter *iotally_submitter_of(struct bio *bio);
void iotally_submitter_forget(struct bio *bio);

#endif /* IOTALLY_BLOCK_SUBMITTERS_H */
