/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the series of partitions and cgroups from falling.
 *
 * One series may stand for several of the module's children: namesakes, those that are
 * folded into a parent, and those past the limit. Their sum would fall whenever one of
 * them is gone, and Prometheus would take that for a reset and count the rest again. So
 * each series has an account, to which a scrape adds what its children gained since the
 * scrape before.
 */
#ifndef IOTALLY_LEDGER_H
#define IOTALLY_LEDGER_H

#include "metrics/tally.h"

/**
 * struct entry - an account, or one child of the module's as it was last seen
 * @device: the device's id
 * @kind: of the children
 * @key: of a child; 0 in an account
 * @label: of an account, as printable UTF-8; NULL in a child
 * @tally: its values
 */
struct entry {
	uint64_t device;
	enum iotally_scope kind;
	uint64_t key;
	char *label;
	struct tally tally;
};

struct entries {
	struct entry *items;
	size_t count;
};

/**
 * struct ledger - starts zeroed
 * @load: the load of the module that the ids belong to
 * @accounts: in the order of device, kind and label
 * @children: in the order of device, kind and key
 * @nr_over_limit: the accounts that the last update left in "(other)"
 * @has_joined: whether it gave an account more than one child
 */
struct ledger {
	char *load;
	struct entries accounts, children;
	size_t nr_over_limit;
	bool has_joined;
};

/**
 * struct ledger_rules - which accounts there are
 * @selection: the kinds of children, and the cgroups
 * @depth: deeper cgroups count as their ancestor at this depth; 0 for no limit
 * @limit: the most accounts of cgroups, besides "(other)" and "(removed)"
 * @all: whether idle children have accounts
 */
struct ledger_rules {
	struct iotally_selection *selection;
	size_t depth, limit;
	bool all;
};

/* Bring it up to these @devices of a raw @snapshot. It forgets all other devices. */
void ledger_update(struct ledger *ledger, const struct ledger_rules *rules,
		   const struct iotally_snapshot *snapshot,
		   const struct iotally_device *const *devices, size_t nr_devices);
void ledger_free(struct ledger *ledger);

/* The part of the sorted @entries that is of this device and kind. It owns nothing. */
struct entries entries_of(const struct entries *entries, uint64_t device, enum iotally_scope kind);

/* Takes over the label and the tally. */
void entries_append(struct entries *entries, struct entry entry);

/* Sort them, and make one of those that are alike. Returns whether any were. */
bool entries_join(struct entries *entries);

/* Declare @each, and visit the entries of @list. */
#define for_each_entry(each, list)						\
	for (struct entry *each = (list)->items;				\
	     each && each < (list)->items + (list)->count; each++)

#endif /* IOTALLY_LEDGER_H */
