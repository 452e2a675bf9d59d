/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels for the sample driver. */
#ifndef IOTALLY_COMPAT_VIRTIO_H
#define IOTALLY_COMPAT_VIRTIO_H

#include <linux/blk-mq.h>
#include <linux/virtio_config.h>

#include "compat/features.h"

#define COMPAT_MAX_VQS 8

/* @nr queues with one callback, each with a vector of its own if there are enough. */
static inline int compat_find_vqs(struct virtio_device *vdev, unsigned int nr,
				  struct virtqueue **vqs, vq_callback_t *callback, const char *name)
{
	unsigned int i;
#ifdef IOTALLY_HAVE_VIRTQUEUE_INFO
	struct virtqueue_info info[COMPAT_MAX_VQS];

	for (i = 0; i < nr; i++)
		info[i] = (struct virtqueue_info){ .name = name, .callback = callback };
	return virtio_find_vqs(vdev, nr, vqs, info, NULL);
#else
	vq_callback_t *callbacks[COMPAT_MAX_VQS];
	const char *names[COMPAT_MAX_VQS];

	for (i = 0; i < nr; i++) {
		callbacks[i] = callback;
		names[i] = name;
	}
	return virtio_find_vqs(vdev, nr, vqs, callbacks, names, NULL);
#endif
}

static inline struct gendisk *compat_alloc_disk(struct blk_mq_tag_set *set,
						unsigned short max_segments, void *queuedata)
{
#ifdef IOTALLY_HAVE_DISK_LIMITS_ARG
	struct queue_limits limits = { .max_segments = max_segments };

	return blk_mq_alloc_disk(set, &limits, queuedata);
#else
	struct gendisk *disk = blk_mq_alloc_disk(set, queuedata);

	if (!IS_ERR(disk))
		blk_queue_max_segments(disk->queue, max_segments);
	return disk;
#endif
}

#ifndef IOTALLY_HAVE_MAP_SG_QUEUE_ARG
#define compat_rq_map_sg(rq, sg) blk_rq_map_sg(rq, sg)
#else
#define compat_rq_map_sg(rq, sg) blk_rq_map_sg((rq)->q, rq, sg)
#endif

#endif /* IOTALLY_COMPAT_VIRTIO_H */
