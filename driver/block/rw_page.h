/* SPDX-License-Identifier: GPL-2.0 */
/* Where disks can do page I/O without a bio, notice when they do. Under iotally_block_lock. */
#ifndef IOTALLY_BLOCK_RW_PAGE_H
#define IOTALLY_BLOCK_RW_PAGE_H

#include "block/disk.h"

void iotally_rw_page_watch(struct iotally_disk *disk);
void iotally_rw_page_unwatch(struct iotally_disk *disk);

#endif /* IOTALLY_BLOCK_RW_PAGE_H */
