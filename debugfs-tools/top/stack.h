/* SPDX-License-Identifier: GPL-2.0 */
/* Each cgroup's I/O on a set of disks, with what passes through several of them counted once. */
#ifndef IOTALLY_TOP_STACK_H
#define IOTALLY_TOP_STACK_H

#include "source/disk.h"

/**
 * struct usage - one cgroup on one disk
 * @path: the cgroup's, or the name of a reserved row
 * @disk: the disk
 * @layer: @disk's place in the stack, for stack.c alone
 * @scope: the cgroup's on @disk
 * @direct: the fraction of each operation that came from no other disk of the set
 */
struct usage {
	const char *path;
	const struct iotally_device *disk;
	struct layer *layer;
	struct scope scope;
	double direct[NR_OPERATIONS];
};

/*
 * An allocated array for the @disks of @window, which end with NULL. Its last
 * element has no path. A cgroup's descendants follow it directly.
 */
struct usage *stack_usages(const struct iotally_snapshot *window,
			   const struct iotally_device *const *disks);

/* Whether it is a volume in a file that does not say what lies below it. */
bool has_unknown_members(const struct iotally_snapshot *window, const struct iotally_device *disk);

#endif /* IOTALLY_TOP_STACK_H */
