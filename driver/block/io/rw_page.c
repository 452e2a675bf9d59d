// SPDX-License-Identifier: GPL-2.0
/*
 * With ->rw_page, swap and the page cache reach zram, brd and pmem without a
 * bio, past every tracepoint. A kprobe notices, so that the counters which
 * miss that I/O become absent instead of wrong.
 */

#include "block/disk/disk.h"
#include "block/disk/lookup.h"
#include "block/io/probes.h"
#include "compat/block.h"
#include "compat/probe.h"
#include "lib/alloc.h"

/* One for each driver. */
struct iotally_page_watch {
	struct kprobe kprobe;
	struct list_head node;
	void *function;
	unsigned int users;
};

static LIST_HEAD(watches);

static int rw_page_called(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct block_device *bdev = (void *)iotally_kprobe_arg(regs, 0);
	bool write = iotally_kprobe_arg(regs, 3) & 1;
	struct iotally_disk *disk;

	rcu_read_lock_sched();
	disk = iotally_disk_lookup(bdev->bd_disk->queue);
	if (disk)
		iotally_disk_hide_op(disk, write ? IOTALLY_WRITE : IOTALLY_READ);
	rcu_read_unlock_sched();
	return 0;
}

static struct iotally_page_watch *watch_get(void *function)
{
	struct iotally_page_watch *watch;

	/* A driver that was reloaded can be at the address of its dead probe. */
	list_for_each_entry(watch, &watches, node) {
		if (watch->function == function && !kprobe_gone(&watch->kprobe)) {
			watch->users++;
			return watch;
		}
	}
	watch = iotally_zalloc(sizeof(*watch), NUMA_NO_NODE);
	if (!watch)
		return NULL;
	watch->function = function;
	watch->kprobe.addr = function;
	watch->kprobe.pre_handler = rw_page_called;
	if (iotally_kprobe_register(&watch->kprobe)) {
		kvfree(watch);
		return NULL;
	}
	watch->users = 1;
	list_add(&watch->node, &watches);
	return watch;
}

void iotally_rw_page_watch(struct iotally_disk *disk)
{
	void *function = iotally_rw_page_function(disk->gendisk);

	lockdep_assert_held(&iotally_block_lock);
	if (!function)
		return;
	disk->page_watch = watch_get(function);
	if (!disk->page_watch || !iotally_kprobes_fire())
		iotally_disk_hide_pages(disk);
}

void iotally_rw_page_unwatch(struct iotally_disk *disk)
{
	struct iotally_page_watch *watch = disk->page_watch;

	lockdep_assert_held(&iotally_block_lock);
	disk->page_watch = NULL;
	if (!watch || --watch->users)
		return;
	list_del(&watch->node);
	unregister_kprobe(&watch->kprobe);
	kvfree(watch);
}
