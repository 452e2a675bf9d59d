// SPDX-License-Identifier: GPL-2.0
/*
 * A disk below a volume cannot simply be left out: another of its partitions may be
 * mounted, and a resync passes through no volume. The module does not know where a
 * bio came from, so what counts on such a disk is the excess of its bytes over those
 * of the disks above it. dm-crypt and RAID 5 pass other cgroups' writes on as the
 * root's, so the root's excess counts only as far as the whole disk has one.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/disk_stack.h"
#include "util/message.h"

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

static int compare_layers(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct layer *)left)->disk;
	uintptr_t b = (uintptr_t)((const struct layer *)right)->disk;

	return (a > b) - (a < b);
}

static struct layer *find_layer(const struct stack *stack, const struct iotally_device *disk)
{
	return bsearch(&(struct layer){ .disk = disk }, stack->layers, stack->count,
		       sizeof(*stack->layers), compare_layers);
}

static bool is_volume(const struct iotally_device *disk)
{
	const char *layer = iotally_device_attr(disk, "layer") ?: "";

	return !strcmp(layer, "dm") || !strcmp(layer, "md");
}

/* Whether it is a volume in a file that does not say what lies below it. */
static bool has_unknown_members(const struct iotally_snapshot *window, const struct iotally_device *disk)
{
	return !iotally_snapshot_is_live(window) && is_volume(disk) && !iotally_device_attr(disk, "lower");
}

const char *stack_caveat(const struct iotally_snapshot *window, const struct iotally_device *disk)
{
	if (has_unknown_members(window, disk))
		return "The file does not say which disks are below its volumes: name one device for exact rows";
	return NULL;
}

static void link_layers(struct layer *upper, struct layer *lower)
{
	upper->below = allocated(reallocarray(upper->below, upper->nr_below + 1, sizeof(*upper->below)));
	upper->below[upper->nr_below++] = lower;
	lower->is_covered = true;
}

/* Search down through the disks that are not in the set. @seen has room for all devices. */
static void find_below(const struct stack *stack, struct layer *upper,
		       const struct iotally_device **seen)
{
	const struct iotally_device *lower;
	size_t nr_seen = 1;

	seen[0] = upper->disk;
	for (size_t at = 0; at < nr_seen; at++) {
		struct layer *layer = at ? find_layer(stack, seen[at]) : NULL;

		if (layer)
			link_layers(upper, layer);
		for (size_t i = 0; !layer && (lower = iotally_device_lower(seen[at], i)); i++) {
			size_t known = 0;

			while (known < nr_seen && seen[known] != lower)
				known++;
			if (known == nr_seen)
				seen[nr_seen++] = lower;
		}
	}
}

static void guess_below(const struct stack *stack, struct layer *upper)
{
	for (size_t i = 0; i < stack->count; i++)
		if (!is_volume(stack->layers[i].disk))
			link_layers(upper, &stack->layers[i]);
}

static struct flow *flows_of(struct layer *layer, struct scope scope)
{
	return scope.kind == IOTALLY_SCOPE_DEVICE ? layer->whole : layer->cgroup;
}

static void add_flows(struct layer *layer, struct scope scope)
{
	for (enum operation op = 0; op < NR_OPERATIONS; op++) {
		double bytes = fmax(operation_value_in(layer->disk, scope, op, DISK_BYTES), 0);

		flows_of(layer, scope)[op].here += bytes;
		for (size_t i = 0; i < layer->nr_below; i++)
			flows_of(layer->below[i], scope)[op].above += bytes;
	}
}

static void clear_cgroup_flows(struct layer *layer)
{
	memset(layer->cgroup, 0, sizeof(layer->cgroup));
	for (size_t i = 0; i < layer->nr_below; i++)
		memset(layer->below[i]->cgroup, 0, sizeof(layer->cgroup));
}

static double direct_fraction(const struct layer *layer, const char *path, enum operation op)
{
	const struct flow *cgroup = &layer->cgroup[op], *whole = &layer->whole[op];
	double excess = cgroup->here - cgroup->above;

	if (!layer->is_covered)
		return 1;
	/* A path has no I/O but its head's. */
	if (iotally_device_attr(layer->disk, "head"))
		return 0;
	/* A flush has no bytes. It is there for the sake of writes. */
	if (op == OP_FLUSH)
		return direct_fraction(layer, path, OP_WRITE);
	if (!strcmp(path, "/"))
		excess = fmin(excess, whole->here - whole->above);
	return excess > MIN_EXCESS * cgroup->here ? excess / cgroup->here : 0;
}

double direct_value(const struct usage *usage, enum operation op, const char *family)
{
	return usage->direct[op] * operation_value_in(usage->device, usage->scope, op, family);
}

static double direct_total(const struct usage *usage, const char *family)
{
	double total = NAN;

	for (enum operation op = 0; op < NR_OPERATIONS; op++)
		total = plus(total, direct_value(usage, op, family));
	return total;
}

static void weigh_usage(const struct layer *layer, struct usage *usage)
{
	for (enum operation op = 0; op < NR_OPERATIONS; op++)
		usage->direct[op] = direct_fraction(layer, usage->path, op);
	usage->is_used = direct_total(usage, DISK_IOS) > 0;
	usage->time_ns = direct_total(usage, DISK_SERVICE);
	usage->blame_ns = usage->time_ns;
	usage->errors = ceil(direct_total(usage, DISK_ERRORS));
}

/* Weigh the usages that have the path of @first, and return the one after them. */
static struct usage *weigh_cgroup(const struct stack *stack, struct usage *first)
{
	struct usage *end = first, *usage;

	for (; end->path && !strcmp(end->path, first->path); end++)
		add_flows(find_layer(stack, end->device), end->scope);
	for (usage = first; usage < end; usage++)
		weigh_usage(find_layer(stack, usage->device), usage);
	for (usage = first; usage < end; usage++)
		clear_cgroup_flows(find_layer(stack, usage->device));
	return end;
}

void stack_weigh(const struct iotally_snapshot *window, const struct iotally_device *const *disks,
		 struct usage *usages)
{
	size_t room = iotally_snapshot_nr_devices(window) + 1;
	const struct iotally_device **seen = allocated(calloc(room, sizeof(*seen)));
	struct stack stack = { allocated(calloc(room, sizeof(*stack.layers))), 0 };

	for (; disks[stack.count]; stack.count++)
		stack.layers[stack.count].disk = disks[stack.count];
	qsort(stack.layers, stack.count, sizeof(*stack.layers), compare_layers);
	for (struct layer *layer = stack.layers; layer->disk; layer++) {
		if (has_unknown_members(window, layer->disk))
			guess_below(&stack, layer);
		else
			find_below(&stack, layer, seen);
		add_flows(layer, WHOLE_DEVICE);
	}
	for (struct usage *usage = usages; usage->path;)
		usage = weigh_cgroup(&stack, usage);

	for (size_t i = 0; i < stack.count; i++)
		free(stack.layers[i].below);
	free(stack.layers);
	free(seen);
}
