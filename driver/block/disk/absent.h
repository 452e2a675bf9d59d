/* SPDX-License-Identifier: GPL-2.0 */
/* Marks the fields that a disk cannot supply. Safe in the I/O path. */
#ifndef IOTALLY_BLOCK_ABSENT_H
#define IOTALLY_BLOCK_ABSENT_H

#include "block/disk/disk.h"
#include "events/event.h"

void iotally_disk_hide_unsupported(struct iotally_disk *disk, bool sees_holds);
void iotally_disk_hide_completions(struct iotally_disk *disk);
void iotally_disk_hide_op(struct iotally_disk *disk, enum iotally_op op);

#endif /* IOTALLY_BLOCK_ABSENT_H */
