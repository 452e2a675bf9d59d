// SPDX-License-Identifier: GPL-2.0
/*
 * Every allocation of the module. Disks are added and removed under locks that
 * we allocate under, so reclaim must not start I/O. Error injection here also
 * reaches the per-CPU allocator, which has none of its own.
 */

#include <linux/error-injection.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "core.h"

noinline void *iotally_zalloc(size_t size, int node)
{
	unsigned int flags = memalloc_noio_save();
	void *memory = kvzalloc_node(size, GFP_KERNEL | __GFP_NOWARN, node);

	memalloc_noio_restore(flags);
	return memory;
}
ALLOW_ERROR_INJECTION(iotally_zalloc, NULL);

noinline void __percpu *iotally_alloc_percpu(size_t size)
{
	unsigned int flags = memalloc_noio_save();
	void __percpu *memory = __alloc_percpu_gfp(size, sizeof(u64), GFP_KERNEL | __GFP_NOWARN);

	memalloc_noio_restore(flags);
	return memory;
}
ALLOW_ERROR_INJECTION(iotally_alloc_percpu, NULL);
