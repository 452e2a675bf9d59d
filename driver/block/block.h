/* SPDX-License-Identifier: GPL-2.0 */
/* The start and the end of the block source. */
#ifndef IOTALLY_BLOCK_BLOCK_H
#define IOTALLY_BLOCK_BLOCK_H

#include "block/disk/table.h"
#include "core/source.h"

int iotally_block_init(struct iotally_source *source);
int iotally_block_serve_tracing(bool tracing);
void iotally_block_exit(void);

#endif /* IOTALLY_BLOCK_BLOCK_H */
