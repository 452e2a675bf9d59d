/* SPDX-License-Identifier: GPL-2.0 */
/* Which block devices are mounted where, on libmount. No disk or file system is asked. */
#ifndef IOTALLY_MOUNTS_H
#define IOTALLY_MOUNTS_H

#include <libmount.h>

/* For mnt_unref_table(). It is empty where there is no /proc. */
struct libmnt_table *mounts_read(void);

/* Allocated: the name in sysfs of a disk or a partition, by its number or its node. Or NULL. */
char *block_name(dev_t number);
char *node_name(const char *path);

/* Allocated: the names of the block devices that hold a file system, one a line. Or NULL. */
char *mount_devices(struct libmnt_fs *mount);

/*
 * Allocated: a line for each file system on a disk, or for the one at @mount_point if that
 * is not NULL. It has the devices with commas between them, a space and the mount point.
 */
char *mounts_describe(const char *mount_point);

#endif /* IOTALLY_MOUNTS_H */
