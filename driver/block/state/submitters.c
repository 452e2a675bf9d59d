// SPDX-License-Identifier: GPL-2.0
/*
 * Who submitted each bio. The table exists only while someone traces. What a bio leaves
 * here if it ends unseen goes with the table, or with the next bio at its address.
 */

#include "block/state/bio_table.h"
#include "lib/alloc.h"

struct table {
	struct iotally_keyset bios;
	struct iotally_submitter submitters[];
};

static struct table __rcu *live_table;

/* Where the submitter of @bio is. With @add, it is given a place if it has none and one is free. */
static struct iotally_submitter *find(struct table *table, struct bio *bio, bool add)
{
	long index = table ? iotally_keyset_find(&table->bios, bio) : -1;

	if (table && index < 0 && add)
		index = iotally_keyset_add(&table->bios, bio);
	return index < 0 ? NULL : &table->submitters[index];
}

void iotally_submitter_is_current(struct bio *bio)
{
	struct iotally_submitter *submitter = find(rcu_dereference_sched(live_table), bio, true);

	if (!submitter)
		return;
	submitter->pid = task_tgid_nr(current);
	strscpy_pad(submitter->comm, current->comm, sizeof(submitter->comm));
}

void iotally_submitter_split(struct bio *front, struct bio *rest)
{
	struct table *table = rcu_dereference_sched(live_table);
	struct iotally_submitter *of_rest = find(table, rest, false);
	struct iotally_submitter *of_front = of_rest ? find(table, front, true) : NULL;

	if (of_front)
		*of_front = *of_rest;
}

/* @bio may be NULL. The result lasts until the bio is forgotten. */
const struct iotally_submitter *iotally_submitter_of(struct bio *bio)
{
	static const struct iotally_submitter unknown;

	return (bio ? find(rcu_dereference_sched(live_table), bio, false) : NULL) ?: &unknown;
}

void iotally_submitter_forget(struct bio *bio)
{
	struct table *table = rcu_dereference_sched(live_table);
	struct iotally_submitter *submitter = find(table, bio, false);

	if (submitter)
		iotally_keyset_remove(&table->bios, submitter - table->submitters);
}

int iotally_submitters_begin(void)
{
	unsigned int size = iotally_bio_slots;
	struct table *table = iotally_zalloc(struct_size(table, submitters, size), NUMA_NO_NODE);

	if (!table || iotally_keyset_init(&table->bios, size)) {
		kvfree(table);
		return -ENOMEM;
	}
	rcu_assign_pointer(live_table, table);
	return 0;
}

void iotally_submitters_end(void)
{
	struct table *table = rcu_replace_pointer(live_table, NULL, true);

	if (!table)
		return;
	synchronize_rcu();
	iotally_keyset_free(&table->bios);
	kvfree(table);
}
