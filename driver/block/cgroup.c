// SPDX-License-Identifier: GPL-2.0
/*
 * A pair comes into being with its first I/O, which can neither wait nor allocate.
 * So a worker keeps spare pairs ready, and a probe claims one and pushes it onto a
 * chain of the hash table. Only holders of unlink_lock unlink pairs, and they free
 * them after a grace period. A cgroup that finds no spare counts on its disk's
 * (other) row, which comes from spares of its own, outside the budget.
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
/* Enough for the disks that can run out of those before it runs. */
#define NR_OTHER_SPARES	32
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

struct spares {
	struct iotally_pair **pairs;
	unsigned int size;
	atomic_t count;
	enum iotally_role role;
};

static struct iotally_pair *other_pairs[NR_OTHER_SPARES];
static struct spares for_others = { other_pairs, NR_OTHER_SPARES, .role = IOTALLY_ROLE_OVERFLOW };
static struct spares for_members = { .role = IOTALLY_ROLE_MEMBER };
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

static void free_pair(struct iotally_pair *pair)
{
	if (pair->keyed.role == IOTALLY_ROLE_MEMBER)
		iotally_budget_refund(&budget, pair_cost);
	kmem_cache_free(cache, pair);
}

/* The reserved rows are outside the budget, so that they are there past it. */
static struct iotally_pair *alloc_pair(enum iotally_role role)
{
	long cost = role == IOTALLY_ROLE_MEMBER ? pair_cost : 0;
	struct iotally_pair *pair;

	if (cost && !iotally_budget_charge(&budget, cost))
		return NULL;
	pair = iotally_cache_zalloc(cache);
	if (pair)
		pair->keyed.role = role;
	else
		iotally_budget_refund(&budget, cost);
	return pair;
}

static void release(struct iotally_keyed *keyed)
{
	struct iotally_pair *pair = container_of(keyed, struct iotally_pair, keyed);

	iotally_scope_free(&keyed->scope);
	kernfs_put(pair->node);
	free_pair(pair);
}

static const struct iotally_child_ops pair_ops = { .identify = identify, .release = release };

static void init_pair(struct iotally_pair *pair, struct iotally_disk *disk)
{
	pair->disk = disk;
	iotally_child_init(&pair->keyed, disk->dev, IOTALLY_SCOPE_CGROUP, &pair_ops, pair->shared);
	pair->keyed.scope.budget = &budget;
}

static void free_unused(void)
{
	struct iotally_pair *pair, *next;

	llist_for_each_entry_safe(pair, next, llist_del_all(&unused), unused)
		free_pair(pair);
}

static void fill(struct spares *spares)
{
	struct iotally_pair *pair;
	unsigned int i;

	for (i = 0; i < spares->size; i++) {
		if (READ_ONCE(spares->pairs[i]))
			continue;
		pair = alloc_pair(spares->role);
		if (!pair)
			return;
		/* Its claimant must find it zeroed. */
		smp_store_release(&spares->pairs[i], pair);
		atomic_inc(&spares->count);
	}
}

static void refill(struct work_struct *work)
{
	free_unused();
	fill(&for_others);
	fill(&for_members);
}
static DECLARE_WORK(refiller, refill);

static void wake_refiller(struct irq_work *work)
{
	queue_work(system_highpri_wq, &refiller);
}
static struct irq_work refill_irq_work = IRQ_WORK_INIT_HARD(wake_refiller);

static struct iotally_pair *take_spare(struct spares *spares, struct iotally_disk *disk)
{
	struct iotally_pair *pair = NULL;
	unsigned int i;

	for (i = 0; !pair && i < spares->size && atomic_read(&spares->count) > 0; i++)
		if (READ_ONCE(spares->pairs[i]))
			pair = xchg(&spares->pairs[i], NULL);
	if (pair) {
		atomic_dec(&spares->count);
		init_pair(pair, disk);
	}
	if (spares == &for_others || atomic_long_read(&budget.used) + pair_cost <= budget.limit)
		irq_work_queue(&refill_irq_work);
	return pair;
}

static struct iotally_pair *other_of(struct iotally_disk *disk)
{
	struct iotally_pair *pair = READ_ONCE(disk->other_cgroups), *found;

	if (pair)
		return pair;
	pair = take_spare(&for_others, disk);
	found = pair ? cmpxchg(&disk->other_cgroups, NULL, pair) : NULL;
	if (found)
		llist_add(&pair->unused, &unused);
	else if (pair)
		iotally_child_attach(&pair->keyed);
	return found ?: pair;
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
	struct iotally_pair *pair = take_spare(&for_members, disk), *linked;

	if (!pair)
		return other_of(disk);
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
	struct iotally_pair *pair = __iotally_pair_of(disk, node);
	struct iotally_child_batch batch;

	if (!pair)
		return;
	iotally_child_begin(&batch, &disk->stats, &pair->keyed.child);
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

	if (!disk->removed_cgroups) {
		disk->removed_cgroups = alloc_pair(IOTALLY_ROLE_HEIR);
		if (!disk->removed_cgroups)
			return false;
		init_pair(disk->removed_cgroups, disk);
		iotally_child_attach(&disk->removed_cgroups->keyed);
	}
	return scratch && !iotally_child_bequeath(&pair->keyed, &disk->removed_cgroups->keyed, scratch);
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
	for_members.size = max(MIN_SPARES, SPARES_PER_CPU * (int)num_possible_cpus());
	for_members.pairs = iotally_zalloc(for_members.size * sizeof(void *), NUMA_NO_NODE);
	if (!for_members.pairs)
		return -ENOMEM;
	queue_work(system_highpri_wq, &refiller);
	flush_work(&refiller);
	queue_delayed_work(system_unbound_wq, &expirer, EXPIRE_EVERY);
	return 0;
}

static void free_spares(struct spares *spares)
{
	unsigned int i;

	for (i = 0; spares->pairs && i < spares->size; i++)
		if (spares->pairs[i])
			free_pair(spares->pairs[i]);
}

/* No disk is left, and no probe is running. */
void iotally_cgroups_exit(void)
{
	cancel_delayed_work_sync(&expirer);
	irq_work_sync(&refill_irq_work);
	cancel_work_sync(&refiller);
	free_spares(&for_members);
	free_spares(&for_others);
	free_unused();
	kvfree(for_members.pairs);
	kmem_cache_destroy(cache);
}
