/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that complete in parts. */
#ifndef IOTALLY_BLOCK_PARTIAL_H
#define IOTALLY_BLOCK_PARTIAL_H

#include "block/account.h"

bool iotally_partial_add(struct iotally_disk *disk, struct request *rq, const struct iotally_io *io,
			 const struct iotally_accepted *accepted);
void iotally_partial_take(struct iotally_disk *disk, struct request *rq, struct iotally_io *io,
			  struct iotally_accepted *accepted);
void iotally_partial_sweep(struct iotally_disk *disk);

#endif /* IOTALLY_BLOCK_PARTIAL_H */
