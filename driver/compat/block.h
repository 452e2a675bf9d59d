/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels in the block layer. */
#ifndef IOTALLY_COMPAT_BLOCK_H
#define IOTALLY_COMPAT_BLOCK_H

#include <linux/blk-mq.h>
#include <linux/device.h>

#include "compat/features.h"

#ifdef IOTALLY_HAVE_CLASS_INTERFACE_ARG
#define IOTALLY_CLASS_CALLBACK(name, dev) name(struct device *dev, struct class_interface *unused)
#else
#define IOTALLY_CLASS_CALLBACK(name, dev) name(struct device *dev)
#endif

/* A disk that will never be added, or an ERR_PTR(). */
static inline struct gendisk *iotally_alloc_blank_disk(void)
{
#ifdef IOTALLY_HAVE_DISK_LIMITS_ARG
	struct queue_limits limits = { };

	return blk_alloc_disk(&limits, NUMA_NO_NODE);
#else
	return blk_alloc_disk(NUMA_NO_NODE) ?: ERR_PTR(-ENOMEM);
#endif
}

/* When the request was created, or 0 if the block layer did not record it. */
static __always_inline u64 iotally_rq_created(const struct request *rq)
{
#ifdef IOTALLY_HAVE_PASSTHROUGH_STATS
	/* The flush machinery stamps its own request. Others keep an old value. */
	if (!(rq->rq_flags & RQF_IO_STAT) &&
	    !(req_op(rq) == REQ_OP_FLUSH && rq->rq_flags & RQF_FLUSH_SEQ))
		return 0;
#endif
	return rq->start_time_ns;
}

static inline u8 iotally_partno(const struct block_device *bdev)
{
#ifdef IOTALLY_HAVE_BDEV_PARTNO
	return bdev_partno(bdev);
#else
	return bdev->bd_partno;
#endif
}

/* The function through which the disk does page I/O without a bio, or NULL. */
static inline void *iotally_rw_page_function(const struct gendisk *gendisk)
{
#ifdef IOTALLY_HAVE_RW_PAGE
	return gendisk->fops->rw_page;
#else
	return NULL;
#endif
}

#endif /* IOTALLY_COMPAT_BLOCK_H */
