// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the interrupts of each PCI function that has a disk behind it.
 *
 * Vectors change on a controller's reset without notice, so there is no table
 * of them. An interrupt is traced to its device when it first fires, and each
 * CPU remembers the answer for as long as the handler stays the same.
 */

#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/msi.h>
#include <linux/pci.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "block/io/probes.h"
#include "compat/pci.h"
#include "lib/alloc.h"

#include <trace/events/irq.h>

struct iotally_controller {
	struct list_head node;
	struct pci_dev *pdev;
	u64 __percpu *interrupts;
	unsigned int disks;
};

struct irq_cache_entry {
	u64 key;			/* the epoch plus the interrupt's number */
	void *dev_id;
	u64 __percpu *interrupts;	/* NULL if it is none of ours */
};

/* A CPU serves few vectors. Two that collide cost a search of the controllers each. */
#define IRQ_CACHE_SIZE	256
#define EPOCH_STEP	BIT_ULL(32)

static LIST_HEAD(controllers);
static struct irq_cache_entry __percpu *irq_cache __read_mostly;
static u64 epoch __read_mostly = EPOCH_STEP;

static bool uses_pin(struct pci_dev *pdev)
{
	return !pci_dev_msi_enabled(pdev);
}

static u64 __percpu *find_counter(unsigned int irq)
{
	struct irq_data *data = irq_get_irq_data(irq);
	struct msi_desc *msi = data ? irq_data_get_msi_desc(data) : NULL;
	struct iotally_controller *controller;

	list_for_each_entry_rcu(controller, &controllers, node, rcu_read_lock_sched_held()) {
		struct pci_dev *pdev = controller->pdev;

		if (msi ? msi->dev == &pdev->dev : uses_pin(pdev) && pdev->irq == irq)
			return controller->interrupts;
	}
	return NULL;
}

/* Like /proc/interrupts, count once however many handlers share the vector. */
static void count(struct irq_cache_entry *entry, struct irqaction *action)
{
	if (entry->interrupts && !action->next)
		this_cpu_inc(*entry->interrupts);
}

static noinline void look_up_and_count(struct irq_cache_entry *entry, u64 key,
				       struct irqaction *action)
{
	/* No disk has an NMI, and one could land amid this function. */
	if (action->next || in_nmi())
		return;
	/* Pairs with new_epoch(): the list is at least as new as the key. */
	smp_rmb();
	entry->interrupts = find_counter(key % EPOCH_STEP);
	entry->dev_id = action->dev_id;
	entry->key = key;
	count(entry, action);
}

/* Interrupts are off, which also makes this an RCU read-side section. */
static void on_handler_exit(void *unused, int irq, struct irqaction *action, int ret)
{
	struct irq_cache_entry *entry = this_cpu_ptr(irq_cache) + (unsigned int)irq % IRQ_CACHE_SIZE;
	u64 key = READ_ONCE(epoch) + (unsigned int)irq;

	if (unlikely(entry->key != key || entry->dev_id != action->dev_id))
		look_up_and_count(entry, key, action);
	else
		count(entry, action);
}

struct iotally_probes iotally_irq_probes = {
	.probe = { IOTALLY_PROBE(irq_handler_exit, on_handler_exit) },
};

/* The list has changed, so every cached entry is out of date. */
static void new_epoch(void)
{
	/* Pairs with look_up_and_count(). */
	smp_store_release(&epoch, epoch + EPOCH_STEP);
}

/*
 * Whose interrupt it was cannot be told on a line that other devices use too.
 * The same goes behind Intel VMD, which runs every child's handler for a vector.
 */
static bool has_own_interrupts(struct pci_dev *pdev)
{
	struct pci_dev *other = NULL;
	bool shared = false;

	if (!uses_pin(pdev))
		return !iotally_is_behind_vmd(pdev);
	for_each_pci_dev(other)
		shared |= other != pdev && other->irq == pdev->irq && pci_is_enabled(other) &&
			  uses_pin(other);
	return pdev->irq && !shared;
}

static struct iotally_controller *controller_create(struct pci_dev *pdev)
{
	struct iotally_controller *controller = iotally_zalloc(sizeof(*controller), NUMA_NO_NODE);

	if (!controller)
		return NULL;
	controller->interrupts = iotally_alloc_percpu(sizeof(u64));
	if (!controller->interrupts) {
		kvfree(controller);
		return NULL;
	}
	/* This keeps only its memory. */
	controller->pdev = pci_dev_get(pdev);
	list_add_rcu(&controller->node, &controllers);
	new_epoch();
	return controller;
}

/* Leaves disk->controller NULL if its interrupts cannot be counted. */
int iotally_controller_get(struct iotally_disk *disk)
{
	struct device *dev = disk_to_dev(disk->gendisk);
	struct iotally_controller *controller;

	lockdep_assert_held(&iotally_block_lock);
	while (dev && !dev_is_pci(dev))
		dev = dev->parent;
	if (!dev)
		return 0;
	list_for_each_entry(controller, &controllers, node)
		if (controller->pdev == to_pci_dev(dev))
			goto found;
	if (!has_own_interrupts(to_pci_dev(dev)))
		return 0;

	if (!irq_cache)
		irq_cache = iotally_alloc_percpu(IRQ_CACHE_SIZE * sizeof(struct irq_cache_entry));
	controller = irq_cache ? controller_create(to_pci_dev(dev)) : NULL;
	if (!controller)
		return -ENOMEM;
found:
	controller->disks++;
	disk->controller = controller;
	return 0;
}

/* Returns a controller that has lost its last disk. The caller frees it after a grace period. */
struct iotally_controller *iotally_controller_put(struct iotally_disk *disk)
{
	struct iotally_controller *controller = disk->controller;

	lockdep_assert_held(&iotally_block_lock);
	if (!controller || --controller->disks)
		return NULL;
	list_del_rcu(&controller->node);
	new_epoch();
	return controller;
}

void iotally_controller_free(struct iotally_controller *controller)
{
	if (!controller)
		return;
	pci_dev_put(controller->pdev);
	free_percpu(controller->interrupts);
	kvfree(controller);
}

u64 __percpu *iotally_controller_counter(struct iotally_controller *controller)
{
	return controller->interrupts;
}

/* No probe is running. */
void iotally_irq_exit(void)
{
	free_percpu(irq_cache);
}
