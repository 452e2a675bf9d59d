/* SPDX-License-Identifier: GPL-2.0 */
/* Disks and partitions that found no memory when they arrived. */
#ifndef IOTALLY_BLOCK_RETRY_H
#define IOTALLY_BLOCK_RETRY_H

#include <linux/device.h>

/* @add gets each device of the class of @interface, under that class's lock. */
void iotally_retry_init(const struct class_interface *interface, int (*add)(struct device *dev));

/* Under the class's lock. */
void iotally_retry_later(bool is_disk);

/* A disk that is removed while it waits is in this number until the next attempt. */
unsigned int iotally_disks_waiting(void);

/* From here on nothing is added. */
void iotally_retry_stop(void);

#endif /* IOTALLY_BLOCK_RETRY_H */
