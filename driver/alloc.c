// SPDX-License-Identifier: GPL-2.0
/*
 * Every allocation of the module. Disks are added and removed under locks that
 * we allocate under, so reclaim must not start I/O.
 */

#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "core.h"

#ifdef CONFIG_FAULT_INJECTION
#include <linux/fault-inject.h>

/* failslab reaches neither the per-CPU allocator nor the fallback to vmalloc. */
static DECLARE_FAULT_ATTR(fail_alloc);

static int fail_alloc_set(const char *value, const struct kernel_param *param)
{
	return setup_fault_attr(&fail_alloc, (char *)value) ? 0 : -EINVAL;
}
module_param_call(fail_alloc, fail_alloc_set, NULL, NULL, 0200);
MODULE_PARM_DESC(fail_alloc, "Fail allocations: <interval>,<probability>,<space>,<times>");

static bool alloc_should_fail(void)
{
	return should_fail(&fail_alloc, 1);
}
#else
static bool alloc_should_fail(void)
{
	return false;
}
#endif

void *iotally_zalloc(size_t size, int node)
{
	unsigned int flags;
	void *memory;

	if (alloc_should_fail())
		return NULL;
	flags = memalloc_noio_save();
	memory = kvzalloc_node(size, GFP_KERNEL | __GFP_NOWARN, node);
	memalloc_noio_restore(flags);
	return memory;
}

void __percpu *iotally_alloc_percpu(size_t size)
{
	void __percpu *memory;
	unsigned int flags;

	if (alloc_should_fail())
		return NULL;
	flags = memalloc_noio_save();
	memory = __alloc_percpu_gfp(size, sizeof(u64), GFP_KERNEL | __GFP_NOWARN);
	memalloc_noio_restore(flags);
	return memory;
}
