// SPDX-License-Identifier: GPL-2.0
/*
 * Tries again for disks and partitions that found no memory when they arrived. A list of
 * them would need memory too. Instead a worker registers a second interface with the class,
 * which then shows it every device, under the lock that orders arrivals and removals.
 *
 * Under that lock we cannot wait for I/O, and some kernels then serve per-CPU memory only
 * from pages that are there already. So the worker first has the allocator add some.
 */

#include <linux/percpu.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "block/discover/discover.h"
#include "compat/block.h"

#define RETRY_EVERY	HZ
/* Enough for the counters of about twenty disks. */
#define PERCPU_REFILL	SZ_16K

static int (*add_device)(struct device *dev) __ro_after_init;
static atomic_t nr_waiting;

/* No attempt is scheduled once this is set. */
static DEFINE_MUTEX(stop_lock);
static bool stopped;

/* What the present attempt has found. Under the class's lock while the interface is there. */
static struct {
	unsigned int disks_left;
	bool any_left;
	bool any_added;
} attempt;

static int IOTALLY_CLASS_CALLBACK(try_device, dev)
{
	int err = add_device(dev);

	attempt.any_added |= !err;
	attempt.any_left |= err == -ENOMEM;
	attempt.disks_left += err == -ENOMEM && !bdev_is_partition(dev_to_bdev(dev));
	return 0;
}

static struct class_interface second = { .add_dev = try_device };

static void schedule_attempt(struct delayed_work *work, unsigned long delay)
{
	mutex_lock(&stop_lock);
	if (!stopped)
		queue_delayed_work(system_unbound_wq, work, delay);
	mutex_unlock(&stop_lock);
}

static void retry(struct work_struct *work)
{
	int before = atomic_read(&nr_waiting);

	free_percpu(__alloc_percpu_gfp(PERCPU_REFILL, sizeof(u64), GFP_KERNEL | __GFP_NOWARN));
	memset(&attempt, 0, sizeof(attempt));
	if (WARN_ON_ONCE(class_interface_register(&second)))
		return;
	class_interface_unregister(&second);

	/* A disk that has failed meanwhile may count twice, until the attempt that it scheduled. */
	atomic_add(attempt.disks_left - before, &nr_waiting);
	/* One more round finds what depended on those that were added. */
	if (attempt.any_added || attempt.any_left)
		schedule_attempt(to_delayed_work(work), attempt.any_added ? 0 : RETRY_EVERY);
}
static DECLARE_DELAYED_WORK(retrier, retry);

/* Under the class's lock. */
void iotally_retry_later(bool is_disk)
{
	atomic_add(is_disk, &nr_waiting);
	schedule_attempt(&retrier, 1);
}

/* A disk that is removed while it waits is in this number until the next attempt. */
unsigned int iotally_disks_waiting(void)
{
	return atomic_read(&nr_waiting);
}

/* @add gets each device of the class of @interface, under that class's lock. */
void __init iotally_retry_init(const struct class_interface *interface,
			       int (*add)(struct device *dev))
{
	second.class = interface->class;
	add_device = add;
}

void iotally_retry_stop(void)
{
	mutex_lock(&stop_lock);
	stopped = true;
	mutex_unlock(&stop_lock);
	cancel_delayed_work_sync(&retrier);
}
