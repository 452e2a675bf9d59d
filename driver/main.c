// SPDX-License-Identifier: GPL-2.0
/* iotally: exact per-device I/O statistics. */

#include <linux/module.h>

#include "block/capture.h"
#include "block/discover.h"
#include "block/slow.h"
#include "block/table.h"
#include "block/task_pmu.h"
#include "core/buckets.h"
#include "core/total.h"
#include "export/files.h"
#include "export/pmu.h"

/* Held for the module's life, so that its totals are there even without a disk. */
static struct iotally_source *block;

static void put_block_source(void)
{
	iotally_source_leave(block);
	iotally_source_put(block);
}

static int __init iotally_init(void)
{
	int err;

	iotally_buckets_init();
	block = iotally_source_join(&block_source.table, KBUILD_MODNAME);
	if (IS_ERR(block))
		return PTR_ERR(block);
	iotally_snapshot_init(block);
	err = iotally_total_init();
	if (err)
		goto out_source;
	err = iotally_pmu_init(block);
	if (err)
		goto out_total;
	iotally_debugfs_init();
	err = iotally_block_init(block);
	if (err)
		goto out_debugfs;
	err = iotally_task_pmu_init();
	if (err)
		goto out_block;
	err = iotally_capture_init();
	if (err)
		goto out_task_pmu;
	/* Last, so that whoever finds the snapshot finds every disk in it. */
	err = iotally_procfs_init(&iotally_slow_file);
	if (err)
		goto out_capture;
	return 0;

out_capture:
	iotally_capture_exit();
out_task_pmu:
	iotally_task_pmu_exit();
out_block:
	iotally_block_exit();
out_debugfs:
	iotally_debugfs_exit();
	iotally_pmu_exit();
	rcu_barrier();
	iotally_devices_exit();
out_total:
	iotally_total_exit();
out_source:
	put_block_source();
	return err;
}
module_init(iotally_init);

/* Drivers, perf events and open debugfs files each hold the module, so there are none. */
static void __exit iotally_exit(void)
{
	iotally_procfs_exit();
	iotally_capture_exit();
	iotally_task_pmu_exit();
	iotally_block_exit();
	iotally_debugfs_exit();
	iotally_pmu_exit();
	/* Devices are freed by RCU callbacks. */
	rcu_barrier();
	iotally_devices_exit();
	iotally_total_exit();
	put_block_source();
}
module_exit(iotally_exit);

MODULE_DESCRIPTION("Exact per-device I/O statistics");
MODULE_VERSION("1.2.0");
MODULE_LICENSE("GPL");
