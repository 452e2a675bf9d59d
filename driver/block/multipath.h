/* SPDX-License-Identifier: GPL-2.0 */
/* NVMe multipath heads and their paths. */
#ifndef IOTALLY_BLOCK_MULTIPATH_H
#define IOTALLY_BLOCK_MULTIPATH_H

#include "block/disk.h"

bool iotally_is_path(const struct gendisk *gendisk);
bool iotally_is_head(const struct gendisk *gendisk);
struct iotally_disk *iotally_head_get(const char *name);
int iotally_path_join(struct iotally_disk *path);
bool iotally_path_has_new_head(struct iotally_disk *disk);
void iotally_multipath_leave(struct iotally_disk *disk);

#endif /* IOTALLY_BLOCK_MULTIPATH_H */
