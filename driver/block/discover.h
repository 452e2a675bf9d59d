/* SPDX-License-Identifier: GPL-2.0 */
/* The start and the end of the block source. */
#ifndef IOTALLY_BLOCK_DISCOVER_H
#define IOTALLY_BLOCK_DISCOVER_H

struct iotally_source;

int iotally_block_init(struct iotally_source *source);
void iotally_block_exit(void);

#endif /* IOTALLY_BLOCK_DISCOVER_H */
