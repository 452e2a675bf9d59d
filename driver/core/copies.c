// SPDX-License-Identifier: GPL-2.0
/*
 * A keyed child has one shared row, to which all CPUs add atomically. While it is
 * busy, each CPU that uses it adds to a copy of its own instead. The I/O path only
 * counts events. Once a second, a review moves each child along this way:
 *
 *	quiet -> its CPUs count their events -> those with events get a copy
 *	      -> the macros no longer see the copies -> folded into the row, quiet
 *
 * Readers add up the row and keyed->copies.cpus. They hold the device's lock, as the
 * review does, so they see each count in one place.
 */

#include <linux/mm.h>

#include "core/child.h"
#include "lib/alloc.h"

#define REVIEW_EVERY	HZ
/* Events between two reviews. Below this rate, CPUs seldom meet on the shared row. */
#define BUSY_EVENTS	512
/* Lower, so that a child near the threshold does not go back and forth. */
#define QUIET_EVENTS	(BUSY_EVENTS / 4)
/* A pause between two bursts is no reason to fold. */
#define WASTED_REVIEWS	5

void iotally_budget_refund(struct iotally_budget *budget, long size)
{
	atomic_long_sub(size, &budget->used);
}

bool iotally_budget_charge(struct iotally_budget *budget, long size)
{
	if (atomic_long_add_return(size, &budget->used) <= budget->limit)
		return true;
	iotally_budget_refund(budget, size);
	return false;
}

/* Copies only save time, so they leave most of a budget to the children themselves. */
static bool charge(struct iotally_keyed *keyed, long size)
{
	struct iotally_budget *budget = keyed->budget;

	if (!budget)
		return true;
	if (atomic_long_read(&budget->by_copies) + size > budget->limit / 8 * 3 ||
	    !iotally_budget_charge(budget, size))
		return false;
	atomic_long_add(size, &budget->by_copies);
	keyed->copies.charged += size;
	return true;
}

static void refund(struct iotally_keyed *keyed, long size)
{
	if (!keyed->budget)
		return;
	keyed->copies.charged -= size;
	atomic_long_sub(size, &keyed->budget->by_copies);
	iotally_budget_refund(keyed->budget, size);
}

/* No macro is using them. This does not sleep, and the child may have outlived its device. */
void iotally_copies_free(struct iotally_keyed *keyed)
{
	int cpu;

	if (!keyed->copies.cpus)
		return;
	for_each_possible_cpu(cpu)
		kvfree(per_cpu_ptr(keyed->copies.cpus, cpu)->copy);
	free_percpu(keyed->copies.cpus);
	keyed->copies.cpus = NULL;
	refund(keyed, keyed->copies.charged);
}

static void review_quiet(struct iotally_keyed *keyed)
{
	long cost = sizeof(struct iotally_child_cpu) * num_possible_cpus();
	unsigned int events = iotally_child_events(keyed);
	bool busy = events - keyed->copies.reviewed_events >= BUSY_EVENTS;

	keyed->copies.reviewed_events = events;
	if (!busy || !charge(keyed, cost))
		return;
	keyed->copies.cpus = iotally_alloc_percpu(sizeof(struct iotally_child_cpu));
	keyed->copies.wasted_reviews = 0;
	if (!keyed->copies.cpus)
		refund(keyed, cost);
	/* The macros must find it zeroed. */
	smp_store_release(&keyed->child.cpus, keyed->copies.cpus);
}

/* Without memory, the CPU goes on with the shared row. */
static void give_copy(struct iotally_keyed *keyed, int cpu)
{
	const struct iotally_layout *layout = keyed->scope.layout;
	size_t size = (layout->nr_columns + layout->nr_buckets) * sizeof(local64_t);
	local64_t *copy;

	if (!charge(keyed, PAGE_ALIGN(size)))
		return;
	copy = iotally_zalloc_tight(size, cpu_to_node(cpu));
	if (!copy)
		refund(keyed, PAGE_ALIGN(size));
	/* As above. */
	smp_store_release(&per_cpu_ptr(keyed->copies.cpus, cpu)->copy, copy);
}

/* Returns true if it has hidden the copies from the macros. */
static bool review_busy(struct iotally_keyed *keyed)
{
	unsigned int events = 0, used = 0, unused = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct iotally_child_cpu *of_cpu = per_cpu_ptr(keyed->copies.cpus, cpu);
		unsigned int new = READ_ONCE(of_cpu->events) - of_cpu->reviewed_events;

		of_cpu->reviewed_events += new;
		events += new;
		used += new != 0;
		unused += !new && of_cpu->copy;
		if (new && !of_cpu->copy)
			give_copy(keyed, cpu);
	}
	/* Tasks that move leave copies behind. If the child is still busy, it soon has new ones. */
	if (events >= QUIET_EVENTS && unused <= used)
		keyed->copies.wasted_reviews = 0;
	else if (++keyed->copies.wasted_reviews >= WASTED_REVIEWS)
		WRITE_ONCE(keyed->child.cpus, NULL);
	return !keyed->child.cpus;
}

/* Each count moves by itself, so a failure can leave the rest in @copy. */
static int fold_copy(const struct iotally_scope *scope, local64_t *copy)
{
	atomic_t *shared = iotally_shared_buckets(scope);
	unsigned int i;

	for (i = 0; i < scope->layout->nr_columns; i++, copy++)
		atomic64_add(local64_xchg(copy, 0), &scope->store->shared[i]);
	for (i = 0; i < scope->layout->nr_buckets; i++, copy++) {
		u64 count = local64_read(copy);

		if (!count)
			continue;
		if (count + (u32)atomic_read(&shared[i]) < IOTALLY_SPILL_AT)
			atomic_add(count, &shared[i]);
		else if (!iotally_scope_supply_spill(scope))
			scope->store->spill[i] += count;
		else
			return -ENOMEM;
		local64_set(copy, 0);
	}
	return 0;
}

/* A grace period has passed since the copies were hidden. */
static void fold(struct iotally_keyed *keyed)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		local64_t *copy = per_cpu_ptr(keyed->copies.cpus, cpu)->copy;

		if (copy && fold_copy(&keyed->scope, copy))
			return;
	}
	iotally_copies_free(keyed);
}

/* Returns true if the next review needs a grace period before it. */
static bool review_device(struct iotally_device *dev)
{
	struct iotally_keyed *keyed;
	bool hidden = false;
	int type;

	if (!iotally_device_lock(dev))
		return false;
	for (type = 0; type < IOTALLY_NR_SCOPES; type++) {
		list_for_each_entry(keyed, &dev->children[type], node) {
			if (keyed->child.cpus)
				hidden |= review_busy(keyed);
			else if (keyed->copies.cpus)
				fold(keyed);
			else
				review_quiet(keyed);
			iotally_scope_spill(&keyed->scope);
			cond_resched();
		}
	}
	mutex_unlock(&dev->lock);
	return hidden;
}

static void review(struct work_struct *work)
{
	struct iotally_device *dev;
	unsigned long id = 0;
	bool hidden = false;

	while ((dev = iotally_device_next(id + 1))) {
		id = dev->id;
		hidden |= review_device(dev);
		iotally_device_put(dev);
		cond_resched();
	}
	if (hidden)
		synchronize_rcu();
	queue_delayed_work(system_unbound_wq, to_delayed_work(work),
			   round_jiffies_relative(REVIEW_EVERY));
}
static DECLARE_DELAYED_WORK(reviewer, review);

void __init iotally_copies_init(void)
{
	queue_delayed_work(system_unbound_wq, &reviewer, REVIEW_EVERY);
}

void iotally_copies_exit(void)
{
	cancel_delayed_work_sync(&reviewer);
}
