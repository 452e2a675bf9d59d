/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that complete in parts. */
#ifndef IOTALLY_BLOCK_PARTIAL_H
#define IOTALLY_BLOCK_PARTIAL_H

#include "block/disk/disk.h"

struct iotally_partial *__iotally_partial_find(struct iotally_disk *disk, struct request *rq) __cold;
struct iotally_partial *iotally_partial_claim(struct iotally_disk *disk, struct request *rq);
void iotally_partial_release(struct iotally_disk *disk, struct iotally_partial *partial) __cold;
void iotally_partial_sweep(struct iotally_disk *disk);

/* What @rq has completed so far, or NULL. */
static __always_inline struct iotally_partial *iotally_partial_find(struct iotally_disk *disk,
								    struct request *rq)
{
	return unlikely(atomic_read(&disk->nr_partials)) ? __iotally_partial_find(disk, rq) : NULL;
}

#endif /* IOTALLY_BLOCK_PARTIAL_H */
