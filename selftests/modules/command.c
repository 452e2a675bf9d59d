// SPDX-License-Identifier: GPL-2.0
/*
 * The commands of /sys/kernel/debug/iotally_test/command, one to a write:
 *
 *	register TABLE QUEUES NAME	see tables.c
 *	unregister
 *	add N | delay N | size N	on the device
 *	kick N QUEUE | batch N QUEUE	on a queue
 *	hammer N			N rounds of every macro
 *	nest N				rounds, until a timer has made N more amid them
 *
 * features.c has more. The file "rounds" beside it counts the rounds by other means.
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "test.h"

struct test_stats test_stats;

static struct dentry *dir;
static atomic_t rounds, nested;

static void one_round(void)
{
	iotally_inc(&test_stats, events);
	iotally_observe(&test_stats, delay_ns, 1000);
	iotally_queue_inc(&test_stats, 0, kicks);
	iotally_queue_observe(&test_stats, 0, batch, 3);
	atomic_inc(&rounds);
}

static void tick(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	one_round();
	atomic_dec(&nested);
}

/* A sampling clock is a timer in hard interrupt context whose interface all kernels share. */
static int nest(int count)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 100003,
	};
	struct perf_event *timer;

	atomic_set(&nested, count);
	timer = perf_event_create_kernel_counter(&attr, -1, current, tick, NULL);
	if (IS_ERR(timer))
		return PTR_ERR(timer);
	while (atomic_read(&nested) > 0) {
		one_round();
		cond_resched();
	}
	return perf_event_release_kernel(timer);
}

static int execute(const char *line)
{
	unsigned int queue;
	char word[32];
	int name = 0;
	u64 n;

	if (sscanf(line, "register %31s %u%n", word, &queue, &name) == 2)
		return test_register_table(word, skip_spaces(line + name), queue);
	if (sscanf(line, "nest %llu", &n) == 1)
		return nest(n);

	if (!strcmp(line, "unregister")) {
		iotally_unregister(&test_stats);
	} else if (sscanf(line, "add %llu", &n) == 1) {
		iotally_add(&test_stats, events, n);
	} else if (sscanf(line, "delay %llu", &n) == 1) {
		iotally_observe(&test_stats, delay_ns, n);
	} else if (sscanf(line, "size %llu", &n) == 1) {
		iotally_observe(&test_stats, size, n);
	} else if (sscanf(line, "kick %llu %u", &n, &queue) == 2) {
		iotally_queue_add(&test_stats, queue, kicks, n);
	} else if (sscanf(line, "batch %llu %u", &n, &queue) == 2) {
		iotally_queue_observe(&test_stats, queue, batch, n);
	} else if (sscanf(line, "hammer %llu", &n) == 1) {
		for (; n; n--) {
			one_round();
			cond_resched();
		}
	} else {
		return test_feature_command(line);
	}
	return 0;
}

static ssize_t command_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	char *line = memdup_user_nul(buf, min_t(size_t, len, PAGE_SIZE));
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	err = execute(strim(line));
	kfree(line);
	return err ?: len;
}

static const struct file_operations command_fops = {
	.owner = THIS_MODULE,
	.write = command_write,
};

DEFINE_SHOW_ATTRIBUTE(test_cost);

static int __init test_init(void)
{
	dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("command", 0200, dir, NULL, &command_fops);
	debugfs_create_file("cost", 0400, dir, NULL, &test_cost_fops);
	debugfs_create_atomic_t("rounds", 0400, dir, &rounds);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
	debugfs_remove(dir);
	iotally_unregister(&test_stats);
	test_features_exit();
}
module_exit(test_exit);

MODULE_DESCRIPTION("Tests of iotally's driver API");
MODULE_LICENSE("GPL");
