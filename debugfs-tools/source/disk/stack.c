// SPDX-License-Identifier: GPL-2.0
/* How a set of disks is stacked, and the bytes that flow through it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/disk/stack.h"
#include "util/message.h"

static int compare_layers(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct layer *)left)->disk;
	uintptr_t b = (uintptr_t)((const struct layer *)right)->disk;

	return (a > b) - (a < b);
}

struct layer *find_layer(const struct stack *stack, const struct iotally_device *disk)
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

struct stack stack_build(const struct iotally_snapshot *window, const struct iotally_device *const *disks)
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
	free(seen);
	return stack;
}

void stack_free(struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		free(stack->layers[i].below);
	free(stack->layers);
}

void stack_visit(const struct stack *stack, struct usage *usages, usage_visitor *visit, void *data)
{
	for (struct usage *first = usages, *end = usages, *usage; first->path; first = end) {
		struct layer *layer;

		for (; end->path && !strcmp(end->path, first->path); end++) {
			layer = find_layer(stack, end->device);
			if (layer)
				add_flows(layer, end->scope);
		}
		for (usage = first; usage < end; usage++) {
			layer = find_layer(stack, usage->device);
			if (layer)
				visit(layer, usage, data);
		}
		for (usage = first; usage < end; usage++) {
			layer = find_layer(stack, usage->device);
			if (layer)
				clear_cgroup_flows(layer);
		}
	}
}
