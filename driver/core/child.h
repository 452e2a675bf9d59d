/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keyed children: scopes that come and go while their device lives.
 *
 * iotally_child_create() serves a source that knows its children beforehand. One
 * that meets them in the I/O path keeps memory ready, and attaches it there.
 */
#ifndef IOTALLY_CORE_CHILD_H
#define IOTALLY_CORE_CHILD_H

#include <linux/limits.h>

#include "core/storage.h"

/* A child earns per-CPU storage by counting this many events within this time. */
#define IOTALLY_BUSY_EVENTS	1024
#define IOTALLY_BUSY_WITHIN	(2 * HZ)

struct iotally_keyed;

/* The last two keep a device's children adding up to it. They are hidden while empty. */
enum iotally_role {
	IOTALLY_ROLE_MEMBER,
	IOTALLY_ROLE_OVERFLOW,	/* counts for those that found no room */
	IOTALLY_ROLE_HEIR,	/* holds what those that are gone had counted */
};

/* What readers show of a child. @id is 0 if it has none. */
struct iotally_identity {
	u64 id;
	bool removed;
	char name[PATH_MAX];
};

/**
 * struct iotally_child_ops - how a source keeps a keyed child
 * @identify: fill in an identity, whose @id and @removed start as zero
 * @release: the device is being retired with this child attached. Call
 *	iotally_scope_free(), and free it.
 */
struct iotally_child_ops {
	void (*identify)(const struct iotally_keyed *keyed, struct iotally_identity *identity);
	void (*release)(struct iotally_keyed *keyed);
};

/**
 * struct iotally_keyed - a keyed child, as the core sees it
 * @child: as the macros see it
 * @scope: refers to it
 * @store: its shared part
 * @ops: its source's
 * @role: what it stands for
 * @key: unique within its device, and never reused
 * @created_ns: when it was attached
 * @new_node: in the device's new children
 * @node: in the device's children
 * @shared_events: events that went to the shared set
 * @seen_events: that number at @seen_jiffies, when the worker last judged it
 * @seen_jiffies: see @seen_events
 */
struct iotally_keyed {
	struct iotally_child child;
	struct iotally_scope scope;
	struct iotally_store store;
	const struct iotally_child_ops *ops;
	enum iotally_role role;
	u64 key;
	u64 created_ns;
	struct llist_node new_node;
	struct list_head node;
	atomic_t shared_events;
	unsigned int seen_events;
	unsigned long seen_jiffies;
};

static inline struct iotally_keyed *iotally_keyed_of(struct iotally_child *child)
{
	return container_of(child, struct iotally_keyed, child);
}

struct iotally_values;

void iotally_child_init(struct iotally_keyed *keyed, struct iotally_device *dev,
			enum iotally_scope_type type, const struct iotally_child_ops *ops,
			void *shared);
void iotally_child_attach(struct iotally_keyed *keyed);
int iotally_child_bequeath(struct iotally_keyed *keyed, struct iotally_keyed *heir,
			   struct iotally_values *scratch);

/* For the rest of the core. */
bool iotally_child_is_busy(struct iotally_keyed *keyed);
void iotally_children_collect(struct iotally_device *dev);
void iotally_children_release(struct iotally_device *dev);

#endif /* IOTALLY_CORE_CHILD_H */
