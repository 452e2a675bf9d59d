// SPDX-License-Identifier: GPL-2.0
/*
 * Write the path of a blk-mq disk to hold_queue/freeze or hold_queue/quiesce in
 * debugfs. Its queue stays so until the writer is killed, and "held" counts it
 * meanwhile. One task takes and releases the queue, as lockdep expects.
 */

#include <linux/blk-mq.h>
#include <linux/debugfs.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/mm.h>

static struct dentry *directory;
static atomic_t held;

static void sleep_until_killed(void)
{
	DECLARE_COMPLETION_ONSTACK(never);

	atomic_inc(&held);
	wait_for_completion_interruptible(&never);
	atomic_dec(&held);
}

/* @function if it has the type of @pointer, or else NULL. */
#define IF_FITS(pointer, function) \
	_Generic(&(function), typeof(pointer) : (function), default : NULL)

/* Newer kernels freeze in NOIO scope, and their unfreeze ends that too. */
static void freeze(struct request_queue *q)
{
	void (*newer)(struct request_queue *q, unsigned int flags);
	void (*older)(struct request_queue *q);
	unsigned int flags = memalloc_noio_save();

	newer = IF_FITS(newer, blk_mq_unfreeze_queue);
	older = IF_FITS(older, blk_mq_unfreeze_queue);
	blk_freeze_queue_start(q);
	blk_mq_freeze_queue_wait(q);
	sleep_until_killed();
	if (newer) {
		newer(q, flags);
	} else {
		older(q);
		memalloc_noio_restore(flags);
	}
}

static void quiesce(struct request_queue *q)
{
	blk_mq_quiesce_queue(q);
	sleep_until_killed();
	blk_mq_unquiesce_queue(q);
}

static ssize_t hold_write(struct file *file, const char __user *text, size_t size, loff_t *offset)
{
	void (*hold)(struct request_queue *q) = file->private_data;
	char *path = memdup_user_nul(text, size);
	struct file *disk;
	ssize_t result = -ENOTBLK;

	if (IS_ERR(path))
		return PTR_ERR(path);
	disk = filp_open(strim(path), O_RDONLY, 0);
	kfree(path);
	if (IS_ERR(disk))
		return PTR_ERR(disk);
	if (S_ISBLK(file_inode(disk)->i_mode)) {
		hold(bdev_get_queue(I_BDEV(disk->f_mapping->host)));
		result = size;
	}
	fput(disk);
	return result;
}

static const struct file_operations hold_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.write = hold_write,
};

static int __init hold_queue_init(void)
{
	directory = debugfs_create_dir("hold_queue", NULL);
	debugfs_create_file("freeze", 0200, directory, freeze, &hold_fops);
	debugfs_create_file("quiesce", 0200, directory, quiesce, &hold_fops);
	debugfs_create_atomic_t("held", 0400, directory, &held);
	return 0;
}

static void __exit hold_queue_exit(void)
{
	debugfs_remove(directory);
}

module_init(hold_queue_init);
module_exit(hold_queue_exit);

MODULE_DESCRIPTION("Freeze or quiesce a disk's queue, for iotally's tests");
MODULE_LICENSE("GPL");
