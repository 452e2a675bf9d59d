/* SPDX-License-Identifier: GPL-2.0 */
/* How a set of disks is stacked, and the bytes that flow through it. */
#ifndef IOTALLY_SOURCE_DISK_STACK_H
#define IOTALLY_SOURCE_DISK_STACK_H

#include "source/disk.h"

/* A smaller excess is a volume's metadata, or I/O that ended between two disks' readings. */
#define MIN_EXCESS	0.125

/* The bytes of one operation on a disk, and on the disks right above it. */
struct flow {
	double here, above;
};

/**
 * struct layer - a disk of the set
 * @disk: the disk
 * @below: the nearest disks of the set that it sends I/O to
 * @nr_below: their number
 * @is_covered: it is below another
 * @whole: the flows of all cgroups
 * @cgroup: those of the cgroup in hand
 */
struct layer {
	const struct iotally_device *disk;
	struct layer **below;
	size_t nr_below;
	bool is_covered;
	struct flow whole[NR_OPERATIONS], cgroup[NR_OPERATIONS];
};

struct stack {
	struct layer *layers;
	size_t count;
};

/* @disks ends with NULL. So does the array of layers, with one that has no disk. */
struct stack stack_build(const struct iotally_snapshot *window, const struct iotally_device *const *disks);
void stack_free(struct stack *stack);

/* NULL if @disk is not in the set. */
struct layer *find_layer(const struct stack *stack, const struct iotally_device *disk);

typedef void usage_visitor(struct layer *layer, struct usage *usage, void *data);

/* Visit the usages of the set's disks, each while its cgroup is the one in hand. */
void stack_visit(const struct stack *stack, struct usage *usages, usage_visitor *visit, void *data);

/* For struct source_top. */
const char *stack_caveat(const struct iotally_snapshot *window, const struct iotally_device *disk);

/* direct.c: the same. */
void stack_weigh(const struct iotally_snapshot *window, const struct iotally_device *const *counted,
		 struct usage *usages);

/* The part of a member of @family that came from no other disk of the set. */
double direct_value(const struct usage *usage, enum operation op, const char *family);

/* blame.c: set @blame_ns in all @usages, for the time of the disks at the bottom of @counted. */
void stack_blame(const struct iotally_snapshot *window, const struct stack *counted, struct usage *usages);

#endif /* IOTALLY_SOURCE_DISK_STACK_H */
