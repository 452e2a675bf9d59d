/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every allocation of the module. Disks are added and removed under locks that
 * we allocate under, so reclaim must not start I/O.
 */
#ifndef IOTALLY_LIB_ALLOC_H
#define IOTALLY_LIB_ALLOC_H

#include <linux/percpu.h>
#include <linux/slab.h>

/* Free these two with kvfree(). The second wastes less, and takes longer. */
void *iotally_zalloc(size_t size, int node);
void *iotally_zalloc_tight(size_t size, int node);

void *iotally_cache_zalloc(struct kmem_cache *cache);
void __percpu *iotally_alloc_percpu(size_t size);

#endif /* IOTALLY_LIB_ALLOC_H */
