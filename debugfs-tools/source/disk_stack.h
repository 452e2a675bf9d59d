/* SPDX-License-Identifier: GPL-2.0 */
/* Each cgroup's I/O on a set of disks, with what passes through several of them counted once. */
#ifndef IOTALLY_SOURCE_DISK_STACK_H
#define IOTALLY_SOURCE_DISK_STACK_H

#include "source/disk.h"

/* These two are for struct source_top. */
void stack_weigh(const struct iotally_snapshot *window, const struct iotally_device *const *disks,
		 struct usage *usages);
const char *stack_caveat(const struct iotally_snapshot *window, const struct iotally_device *disk);

/* The part of a member of @family that came from no other disk of the set. */
double direct_value(const struct usage *usage, enum operation op, const char *family);

#endif /* IOTALLY_SOURCE_DISK_STACK_H */
