// SPDX-License-Identifier: GPL-2.0

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "lib/alloc.h"

#ifdef CONFIG_FAULT_INJECTION
#include <linux/fault-inject.h>

/* failslab reaches neither the per-CPU allocator nor the fallback to vmalloc. */
static DECLARE_FAULT_ATTR(fail_alloc);
static DECLARE_FAULT_ATTR(fail_percpu);

static int set_fault(const char *value, const struct kernel_param *param)
{
	return setup_fault_attr(param->arg, (char *)value) ? 0 : -EINVAL;
}
module_param_call(fail_alloc, set_fault, NULL, &fail_alloc, 0200);
MODULE_PARM_DESC(fail_alloc, "Fail allocations: <interval>,<probability>,<space>,<times>");
module_param_call(fail_percpu, set_fault, NULL, &fail_percpu, 0200);
MODULE_PARM_DESC(fail_percpu, "The same, for per-CPU allocations alone");

#define is_injected(fault)	should_fail(&(fault), 1)
#else
#define is_injected(fault)	false
#endif

#define ALLOC_GFP (GFP_KERNEL | __GFP_NOWARN)

/* Evaluate @allocation in NOIO scope, unless a failure is to be injected. */
#define without_io(allocation) ({						\
	unsigned int flags = memalloc_noio_save();				\
	typeof(allocation) memory = is_injected(fail_alloc) ? NULL : (allocation); \
										\
	memalloc_noio_restore(flags);						\
	memory;									\
})

void *iotally_zalloc(size_t size, int node)
{
	return without_io(kvzalloc_node(size, ALLOC_GFP, node));
}

/* kmalloc() rounds up to a power of two, and vmalloc() only to a page. */
void *iotally_zalloc_tight(size_t size, int node)
{
	if (size <= PAGE_SIZE || is_power_of_2(PAGE_ALIGN(size)))
		return iotally_zalloc(size, node);
	return without_io(vzalloc_node(size, node));
}

void *iotally_cache_zalloc(struct kmem_cache *cache)
{
	return without_io(kmem_cache_zalloc(cache, ALLOC_GFP));
}

void __percpu *iotally_alloc_percpu(size_t size)
{
	if (is_injected(fail_percpu))
		return NULL;
	return without_io(__alloc_percpu_gfp(size, sizeof(u64), ALLOC_GFP));
}
