// SPDX-License-Identifier: GPL-2.0
/*
 * A small virtio block driver that shows how to use iotally.
 *
 * It has no alias and claims only the device that is named in
 * its parameter, so it never takes a disk from virtio_blk by itself:
 *
 *	echo virtio4 >/sys/bus/virtio/drivers/virtio_blk/unbind
 *	insmod iotally_vblk.ko device=virtio4
 */

#include <linux/blk-mq.h>
#include <linux/iotally.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/virtio.h>
#include <linux/virtio_blk.h>
#include <linux/virtio_ids.h>

#include "compat/virtio.h"

#define VBLK_ROWS(X)								\
	X(DEVICE, COUNTER, interrupts, COUNT, "Interrupts that reached the driver") \
	X(DEVICE, COUNTER, idle_interrupts, COUNT, "Interrupts that found no work") \
	X(DEVICE, COUNTER, errors, COUNT, "Requests that the device failed")	\
	X(QUEUE, COUNTER, doorbells, COUNT, "Notifications sent to the device")	\
	X(QUEUE, COUNTER, doorbells_suppressed, COUNT, "Notifications that it did not need") \
	X(QUEUE, COUNTER, queue_full, COUNT, "Requests that found the ring full") \
	X(QUEUE, LOG2, completions_per_interrupt, COUNT, "Requests completed by one interrupt") \
	X(QUEUE, GAUGE, in_ring, COUNT, "Requests in the ring")

IOTALLY_SOURCE(vblk, VBLK_ROWS);

/* Without indirect descriptors, a request takes one for each segment and two more. */
#define VBLK_SEGMENTS	8
#define VBLK_DEPTH	64

static char *device = "";
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "The one virtio device to drive, such as virtio4");

static unsigned int max_in_ring = UINT_MAX;
module_param(max_in_ring, uint, 0444);
MODULE_PARM_DESC(max_in_ring, "Treat a ring with so many requests as full");

struct vblk_queue {
	spinlock_t lock;	/* guards the ring */
	struct virtqueue *vq;
	unsigned int in_ring;
};

struct vblk {
	struct vblk_stats stats;
	struct virtio_device *vdev;
	struct blk_mq_tag_set tag_set;
	struct gendisk *disk;
	struct vblk_queue queues[COMPAT_MAX_VQS];
};

struct vblk_request {
	struct virtio_blk_outhdr header;
	struct scatterlist data[VBLK_SEGMENTS];
	u8 status;
};

static void vblk_complete(struct request *rq)
{
	struct vblk_request *request = blk_mq_rq_to_pdu(rq);
	struct vblk *vblk = rq->q->queuedata;

	if (request->status != VIRTIO_BLK_S_OK)
		iotally_inc(&vblk->stats, errors);
	blk_mq_end_request(rq, request->status == VIRTIO_BLK_S_OK ? BLK_STS_OK : BLK_STS_IOERR);
}

static void vblk_interrupt(struct virtqueue *vq)
{
	struct vblk *vblk = vq->vdev->priv;
	struct vblk_queue *queue = &vblk->queues[vq->index];
	unsigned int completed = 0, len;
	struct request *rq;
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	while ((rq = virtqueue_get_buf(vq, &len))) {
		blk_mq_complete_request(rq);
		completed++;
	}
	queue->in_ring -= completed;
	iotally_queue_set(&vblk->stats, vq->index, in_ring, queue->in_ring);
	if (completed)
		blk_mq_start_stopped_hw_queues(vblk->disk->queue, true);
	spin_unlock_irqrestore(&queue->lock, flags);

	iotally_inc(&vblk->stats, interrupts);
	if (completed)
		iotally_queue_observe(&vblk->stats, vq->index, completions_per_interrupt, completed);
	else
		iotally_inc(&vblk->stats, idle_interrupts);
}

static void vblk_ring_doorbell(struct blk_mq_hw_ctx *hctx)
{
	struct vblk *vblk = hctx->queue->queuedata;
	struct vblk_queue *queue = &vblk->queues[hctx->queue_num];
	unsigned long flags;
	bool needed;

	spin_lock_irqsave(&queue->lock, flags);
	needed = virtqueue_kick_prepare(queue->vq);
	spin_unlock_irqrestore(&queue->lock, flags);

	if (needed) {
		virtqueue_notify(queue->vq);
		iotally_queue_inc(&vblk->stats, hctx->queue_num, doorbells);
	} else {
		iotally_queue_inc(&vblk->stats, hctx->queue_num, doorbells_suppressed);
	}
}

static int vblk_add_to_ring(struct virtqueue *vq, struct request *rq)
{
	struct vblk_request *request = blk_mq_rq_to_pdu(rq);
	struct scatterlist header, status, *parts[] = { &header, request->data, &status };
	bool write = req_op(rq) == REQ_OP_WRITE;

	request->header = (struct virtio_blk_outhdr){
		.type = cpu_to_virtio32(vq->vdev, write ? VIRTIO_BLK_T_OUT : VIRTIO_BLK_T_IN),
		.sector = cpu_to_virtio64(vq->vdev, blk_rq_pos(rq)),
	};
	sg_init_one(&header, &request->header, sizeof(request->header));
	sg_init_table(request->data, VBLK_SEGMENTS);
	compat_rq_map_sg(rq, request->data);
	sg_init_one(&status, &request->status, sizeof(request->status));
	return virtqueue_add_sgs(vq, parts, write ? 2 : 1, write ? 1 : 2, rq, GFP_ATOMIC);
}

static blk_status_t vblk_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	struct vblk *vblk = hctx->queue->queuedata;
	struct vblk_queue *queue = &vblk->queues[hctx->queue_num];
	unsigned long flags;
	int err;

	if (req_op(bd->rq) != REQ_OP_READ && req_op(bd->rq) != REQ_OP_WRITE)
		return BLK_STS_NOTSUPP;
	blk_mq_start_request(bd->rq);

	spin_lock_irqsave(&queue->lock, flags);
	err = queue->in_ring < max(max_in_ring, 1U) ? vblk_add_to_ring(queue->vq, bd->rq) : -ENOSPC;
	if (!err)
		iotally_queue_set(&vblk->stats, hctx->queue_num, in_ring, ++queue->in_ring);
	/* Under the lock, so that the interrupt which makes room finds the queue stopped. */
	if (err == -ENOSPC)
		blk_mq_stop_hw_queue(hctx);
	spin_unlock_irqrestore(&queue->lock, flags);

	if (err || bd->last)
		vblk_ring_doorbell(hctx);
	if (err == -ENOSPC) {
		iotally_queue_inc(&vblk->stats, hctx->queue_num, queue_full);
		return BLK_STS_DEV_RESOURCE;
	}
	return err ? BLK_STS_RESOURCE : BLK_STS_OK;
}

static const struct blk_mq_ops vblk_mq_ops = {
	.queue_rq = vblk_queue_rq,
	.commit_rqs = vblk_ring_doorbell,
	.complete = vblk_complete,
};

static const struct block_device_operations vblk_fops = {
	.owner = THIS_MODULE,
};

static int vblk_add_disk(struct vblk *vblk, unsigned int nr_queues)
{
	struct virtio_device *vdev = vblk->vdev;
	u64 capacity;
	int err;

	vblk->tag_set.ops = &vblk_mq_ops;
	vblk->tag_set.nr_hw_queues = nr_queues;
	vblk->tag_set.queue_depth = VBLK_DEPTH;
	vblk->tag_set.cmd_size = sizeof(struct vblk_request);
	vblk->tag_set.numa_node = NUMA_NO_NODE;
	err = blk_mq_alloc_tag_set(&vblk->tag_set);
	if (err)
		return err;
	vblk->disk = compat_alloc_disk(&vblk->tag_set, VBLK_SEGMENTS, vblk);
	if (IS_ERR(vblk->disk)) {
		err = PTR_ERR(vblk->disk);
		goto out_tag_set;
	}

	strscpy(vblk->disk->disk_name, "vblka", DISK_NAME_LEN);
	vblk->disk->fops = &vblk_fops;
	virtio_cread(vdev, struct virtio_blk_config, capacity, &capacity);
	set_capacity(vblk->disk, capacity);
	virtio_device_ready(vdev);
	err = device_add_disk(&vdev->dev, vblk->disk, NULL);
	if (!err)
		return 0;

	put_disk(vblk->disk);
out_tag_set:
	blk_mq_free_tag_set(&vblk->tag_set);
	return err;
}

static void vblk_stop_device(struct virtio_device *vdev)
{
	virtio_reset_device(vdev);
	vdev->config->del_vqs(vdev);
}

static int vblk_probe(struct virtio_device *vdev)
{
	struct virtqueue *vqs[COMPAT_MAX_VQS];
	unsigned int nr_queues, i;
	struct vblk *vblk;
	u16 offered;
	int err;

	if (strcmp(dev_name(&vdev->dev), device))
		return -ENODEV;
	vblk = devm_kzalloc(&vdev->dev, sizeof(*vblk), GFP_KERNEL);
	if (!vblk)
		return -ENOMEM;
	vblk->vdev = vdev;
	vdev->priv = vblk;
	if (virtio_cread_feature(vdev, VIRTIO_BLK_F_MQ, struct virtio_blk_config, num_queues,
				 &offered))
		offered = 1;
	nr_queues = clamp_t(unsigned int, min_t(unsigned int, offered, nr_cpu_ids), 1,
			    COMPAT_MAX_VQS);

	/* The disk works without statistics, so a failure is no reason to stop. */
	devm_iotally_register(&vdev->dev, &vblk->stats, &vblk_source, "vblk0", nr_queues);

	err = compat_find_vqs(vdev, nr_queues, vqs, vblk_interrupt, "vblk");
	if (err)
		return err;
	for (i = 0; i < nr_queues; i++) {
		spin_lock_init(&vblk->queues[i].lock);
		vblk->queues[i].vq = vqs[i];
	}
	err = vblk_add_disk(vblk, nr_queues);
	if (err)
		vblk_stop_device(vdev);
	return err;
}

static void vblk_remove(struct virtio_device *vdev)
{
	struct vblk *vblk = vdev->priv;

	del_gendisk(vblk->disk);
	vblk_stop_device(vdev);
	blk_mq_free_tag_set(&vblk->tag_set);
	put_disk(vblk->disk);
}

static const struct virtio_device_id vblk_ids[] = {
	{ VIRTIO_ID_BLOCK, VIRTIO_DEV_ANY_ID },
	{ }
};

/* Without VIRTIO_BLK_F_FLUSH the device writes through, so no flush is needed. */
static unsigned int vblk_features[] = { VIRTIO_BLK_F_MQ };

static struct virtio_driver vblk_driver = {
	.driver.name = KBUILD_MODNAME,
	.driver.owner = THIS_MODULE,
	.id_table = vblk_ids,
	.feature_table = vblk_features,
	.feature_table_size = ARRAY_SIZE(vblk_features),
	.probe = vblk_probe,
	.remove = vblk_remove,
};
module_virtio_driver(vblk_driver);

MODULE_DESCRIPTION("Sample virtio block driver with iotally statistics");
MODULE_LICENSE("GPL");
