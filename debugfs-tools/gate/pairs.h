/* SPDX-License-Identifier: GPL-2.0 */
/* Which device of one window stands beside which of another. */
#ifndef IOTALLY_PAIRS_H
#define IOTALLY_PAIRS_H

#include "source/values.h"

enum { BEFORE, AFTER, NR_SIDES };

/* With only one window, that is the one AFTER. */
struct comparison {
	const char *names[NR_SIDES];
	struct iotally_snapshot *windows[NR_SIDES];
	const struct iotally_selection *selection;
	/* For a gate: the gauges at the end of the window AFTER, or NULL if it has those itself. */
	const struct iotally_snapshot *end;
};

/* A device, or a child of it, on each side. The device of a side that lacks it is NULL. */
struct pair {
	const struct iotally_device *devices[NR_SIDES];
	struct scope scopes[NR_SIDES];
};

struct pairs {
	struct pair *items;
	size_t count;
	/* Two unlike devices are paired, because each is the only active one of its side. */
	bool crossed;
};

/*
 * The selected devices that are active on either side, or all @with_idle. Each is
 * followed by its selected children. @items is for free().
 */
struct pairs make_pairs(const struct comparison *comparison, bool with_idle);

static inline bool is_child(const struct pair *pair)
{
	return pair->scopes[AFTER].kind != IOTALLY_SCOPE_DEVICE;
}

/* The name of a partition, or the path of a cgroup. */
const char *child_name(const struct pair *pair, int side);

/* Allocated: "sda", or "sda -> sdb" if the sides differ. */
char *pair_label(const struct pair *pair, bool both_sides);

#endif /* IOTALLY_PAIRS_H */
