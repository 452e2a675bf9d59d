// SPDX-License-Identifier: GPL-2.0
/*
 * A pair comes into being with its first I/O, which can neither wait nor allocate.
 * So a worker keeps spare pairs ready, and a probe claims one and pushes it onto a
 * chain of the hash table. Only holders of unlink_lock unlink pairs, and they free
 * them after a grace period.
 *
 * A pair holds its cgroup's directory, but not the cgroup, which is free to die.
 * The directory still gives its path, and shows that it has been removed.
 */

#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "block/cgroup.h"
#include "core/reading.h"
#include "lib/alloc.h"

/* Enough for the new pairs that all CPUs can meet before the worker runs. */
#define MIN_SPARES	64
#define SPARES_PER_CPU	4
#define EXPIRE_EVERY	(2 * HZ)

static bool enabled = true;
module_param_named(cgroups, enabled, bool, 0444);
MODULE_PARM_DESC(cgroups, "Count each cgroup on each disk (default: on)");

static unsigned int memory_mb = 64;
module_param_named(cgroup_memory_mb, memory_mb, uint, 0444);
MODULE_PARM_DESC(cgroup_memory_mb, "Most memory for cgroups, in MiB (default: 64)");

static unsigned short keep_s = 60;
module_param_named(cgroup_keep_s, keep_s, ushort, 0644);
MODULE_PARM_DESC(cgroup_keep_s, "Seconds for which a removed cgroup stays visible (default: 60)");

DEFINE_STATIC_KEY_TRUE(iotally_cgroups_key);

/* Nests outside a device's lock. */
static DEFINE_MUTEX(unlink_lock);
struct iotally_pair *iotally_pair_chains[1 << IOTALLY_CHAIN_BITS];

static struct kmem_cache *cache;
static struct iotally_budget budget;
/* What a pair takes of the budget, with the slab's waste. */
static long pair_cost;

static struct iotally_pair **spares;
static unsigned int max_spares;
static atomic_t nr_spares;
/* Spares that lost a race to be linked. */
static LLIST_HEAD(unused);

static void identify(const struct iotally_keyed *keyed, struct iotally_identity *identity)
{
	struct kernfs_node *node = container_of(keyed, struct iotally_pair, keyed)->node;

	if (keyed->role != IOTALLY_ROLE_MEMBER) {
		strscpy(identity->name, keyed->role == IOTALLY_ROLE_HEIR ? "(removed)" : "(other)",
			sizeof(identity->name));
		return;
	}
	identity->id = iotally_cgroup_id(node);
	strscpy(identity->name, "/", sizeof(identity->name));
	if (!node)
		return;
	/* A path that is too long is cut. */
	kernfs_path(node, identity->name, sizeof(identity->name));
	identity->removed = READ_ONCE(node->flags) & KERNFS_REMOVING;
}

static void free_spare(struct iotally_pair *pair)
{
	kmem_cache_free(cache, pair);
	iotally_budget_refund(&budget, pair_cost);
}

static void release(struct iotally_keyed *keyed)
{
	struct iotally_pair *pair = container_of(keyed, struct iotally_pair, keyed);

	iotally_scope_free(&keyed->scope);
	kernfs_put(pair->node);
	if (keyed->role == IOTALLY_ROLE_MEMBER)
		free_spare(pair);
	else
		kmem_cache_free(cache, pair);
}

static const struct iotally_child_ops pair_ops = { .identify = identify, .release = release };

static void init_pair(struct iotally_pair *pair, struct iotally_disk *disk, enum iotally_role role)
{
	pair->disk = disk;
	iotally_child_init(&pair->keyed, disk->dev, IOTALLY_SCOPE_CGROUP, &pair_ops, pair->shared);
	pair->keyed.role = role;
	pair->keyed.scope.budget = &budget;
}

/* The reserved rows are part of their disk's memory, so that they are there past the budget. */
static struct iotally_pair *add_reserved(struct iotally_disk *disk, enum iotally_role role)
{
	struct iotally_pair *pair = iotally_cache_zalloc(cache);

	if (pair) {
		init_pair(pair, disk, role);
		iotally_child_attach(&pair->keyed);
	}
	return pair;
}

static void free_unused(void)
{
	struct iotally_pair *pair, *next;

	llist_for_each_entry_safe(pair, next, llist_del_all(&unused), unused)
		free_spare(pair);
}

static void refill(struct work_struct *work)
{
	struct iotally_pair *pair;
	unsigned int i;

	free_unused();
	for (i = 0; i < max_spares; i++) {
		if (READ_ONCE(spares[i]))
			continue;
		if (!iotally_budget_charge(&budget, pair_cost))
			return;
		pair = iotally_cache_zalloc(cache);
		if (!pair) {
			iotally_budget_refund(&budget, pair_cost);
			return;
		}
		/* Its claimant must find it zeroed. */
		smp_store_release(&spares[i], pair);
		atomic_inc(&nr_spares);
	}
}
static DECLARE_WORK(refiller, refill);

static void wake_refiller(struct irq_work *work)
{
	queue_work(system_highpri_wq, &refiller);
}
static struct irq_work refill_irq_work = IRQ_WORK_INIT_HARD(wake_refiller);

static struct iotally_pair *take_spare(void)
{
	struct iotally_pair *pair = NULL;
	unsigned int i;

	for (i = 0; !pair && i < max_spares && atomic_read(&nr_spares) > 0; i++)
		if (READ_ONCE(spares[i]))
			pair = xchg(&spares[i], NULL);
	if (pair)
		atomic_dec(&nr_spares);
	if (atomic_long_read(&budget.used) + pair_cost <= budget.limit)
		irq_work_queue(&refill_irq_work);
	return pair;
}

/* Link @pair, unless the chain has its like already. Returns whichever is there. */
static struct iotally_pair *link_pair(struct iotally_pair *pair)
{
	struct iotally_pair **chain = iotally_pair_chain(pair->disk, pair->node), *first, *found;

	do {
		first = READ_ONCE(*chain);
		found = iotally_pair_search(first, pair->disk, pair->node);
		if (found)
			return found;
		pair->next = first;
	} while (cmpxchg(chain, first, pair) != first);
	return pair;
}

static noinline struct iotally_pair *claim(struct iotally_disk *disk, struct kernfs_node *node)
{
	struct iotally_pair *pair = take_spare(), *linked;

	if (!pair)
		return disk->other_cgroups;
	init_pair(pair, disk, IOTALLY_ROLE_MEMBER);
	pair->node = node;
	linked = link_pair(pair);
	if (linked != pair) {
		llist_add(&pair->unused, &unused);
		return linked;
	}
	/* The caller's bio holds the node, and its probe keeps the pair from being freed. */
	kernfs_get(node);
	iotally_child_attach(&pair->keyed);
	return pair;
}

struct iotally_pair *__iotally_pair_of(struct iotally_disk *disk, struct kernfs_node *node)
{
	return iotally_pair_find(disk, node) ?: claim(disk, node);
}

void iotally_count_throttled(struct iotally_disk *disk, struct kernfs_node *node, bool write,
			     u64 ns)
{
	struct iotally_child_batch batch;

	iotally_child_begin(&batch, &disk->stats, &__iotally_pair_of(disk, node)->keyed.child);
	iotally_child_observe(&batch, &disk->stats, cgroup, read_throttled_ns, write, ns);
}

/* Probes change only the start of a chain, and those that are in it can go on from @pair. */
static void unlink_pair(struct iotally_pair **chain, struct iotally_pair *pair)
{
	struct iotally_pair *before = cmpxchg(chain, pair, pair->next);

	lockdep_assert_held(&unlink_lock);
	if (before == pair)
		return;
	while (before->next != pair)
		before = before->next;
	WRITE_ONCE(before->next, pair->next);
}

static struct llist_node *unlink_all(bool (*chosen)(struct iotally_pair *pair))
{
	struct iotally_pair **chain = iotally_pair_chains, *pair;
	LLIST_HEAD(unlinked);

	for (; chain < iotally_pair_chains + ARRAY_SIZE(iotally_pair_chains); chain++) {
		for (pair = READ_ONCE(*chain); pair; pair = pair->next) {
			if (!chosen(pair))
				continue;
			unlink_pair(chain, pair);
			llist_add(&pair->unused, &unlinked);
		}
	}
	return llist_del_all(&unlinked);
}

static bool has_expired(struct iotally_pair *pair)
{
	if (!(READ_ONCE(pair->node->flags) & KERNFS_REMOVING))
		return false;
	pair->removed_at = pair->removed_at ?: jiffies | 1;
	return time_is_before_jiffies(pair->removed_at + READ_ONCE(keep_s) * HZ);
}

static bool bequeath(struct iotally_pair *pair, struct iotally_values *scratch)
{
	struct iotally_disk *disk = pair->disk;

	if (!disk->removed_cgroups)
		disk->removed_cgroups = add_reserved(disk, IOTALLY_ROLE_HEIR);
	return scratch && disk->removed_cgroups &&
	       !iotally_child_bequeath(&pair->keyed, &disk->removed_cgroups->keyed, scratch);
}

/* Writeback may have made a second pair of its kind meanwhile. Both expire in their time. */
static void link_again(struct iotally_pair *pair)
{
	struct iotally_pair **chain = iotally_pair_chain(pair->disk, pair->node);

	do {
		pair->next = READ_ONCE(*chain);
	} while (cmpxchg(chain, pair->next, pair) != pair->next);
}

static void retire(struct llist_node *expired)
{
	struct iotally_values *scratch = iotally_zalloc(sizeof(*scratch), NUMA_NO_NODE);
	struct iotally_pair *pair, *next;

	synchronize_rcu();
	llist_for_each_entry_safe(pair, next, expired, unused) {
		if (bequeath(pair, scratch))
			release(&pair->keyed);
		else
			link_again(pair);
		cond_resched();
	}
	kvfree(scratch);
}

static void expire(struct work_struct *work)
{
	struct llist_node *expired;

	mutex_lock(&unlink_lock);
	expired = unlink_all(has_expired);
	if (expired)
		retire(expired);
	mutex_unlock(&unlink_lock);
	if (atomic_read(&nr_spares) < max_spares)
		queue_work(system_highpri_wq, &refiller);
	queue_delayed_work(system_unbound_wq, to_delayed_work(work),
			   round_jiffies_relative(EXPIRE_EVERY));
}
static DECLARE_DELAYED_WORK(expirer, expire);

static bool has_departed(struct iotally_pair *pair)
{
	return READ_ONCE(pair->disk->dismantled);
}

/* A grace period after this, the dismantled disks' devices may be retired, which frees the pairs. */
void iotally_cgroups_forget_departed(void)
{
	mutex_lock(&unlink_lock);
	unlink_all(has_departed);
	mutex_unlock(&unlink_lock);
}

int iotally_cgroups_add_disk(struct iotally_disk *disk)
{
	if (!iotally_counts_cgroups())
		return 0;
	disk->other_cgroups = add_reserved(disk, IOTALLY_ROLE_OVERFLOW);
	return disk->other_cgroups ? 0 : -ENOMEM;
}

const char *iotally_cgroups_mode(void)
{
	if (!IS_ENABLED(CONFIG_BLK_CGROUP))
		return "unsupported";
	if (!enabled)
		return "off";
	return iotally_cgroups_are_v1() ? "v1" : "on";
}

/* After a failure too, iotally_cgroups_exit() is owed. */
int __init iotally_cgroups_init(const struct iotally_source *source)
{
	size_t size = sizeof(struct iotally_pair) +
		      iotally_shared_size(&source->layout[IOTALLY_SCOPE_CGROUP]);

	if (!enabled)
		static_branch_disable(&iotally_cgroups_key);
	if (!iotally_counts_cgroups())
		return 0;
	budget.limit = (long)memory_mb * SZ_1M;
	pair_cost = size + size / 8;
	cache = kmem_cache_create("iotally_pair", size, 0, SLAB_HWCACHE_ALIGN, NULL);
	if (!cache)
		return -ENOMEM;
	max_spares = max(MIN_SPARES, SPARES_PER_CPU * (int)num_possible_cpus());
	spares = iotally_zalloc(max_spares * sizeof(*spares), NUMA_NO_NODE);
	if (!spares)
		return -ENOMEM;
	queue_work(system_highpri_wq, &refiller);
	flush_work(&refiller);
	queue_delayed_work(system_unbound_wq, &expirer, EXPIRE_EVERY);
	return 0;
}

/* No disk is left, and no probe is running. */
void iotally_cgroups_exit(void)
{
	unsigned int i;

	cancel_delayed_work_sync(&expirer);
	irq_work_sync(&refill_irq_work);
	cancel_work_sync(&refiller);
	for (i = 0; spares && i < max_spares; i++)
		if (spares[i])
			free_spare(spares[i]);
	free_unused();
	kvfree(spares);
	kmem_cache_destroy(cache);
}
