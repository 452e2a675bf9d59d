// SPDX-License-Identifier: GPL-2.0
/* A driver that knows only the installed headers and symbol versions. */

#include <linux/iotally.h>
#include <linux/module.h>

#define OUTSIDER_ROWS(X) X(DEVICE, COUNTER, loads, COUNT, "Loads of this module")

IOTALLY_SOURCE(outsider, OUTSIDER_ROWS);

static struct outsider_stats stats;

static int __init outsider_init(void)
{
	int err = iotally_register(&stats, &outsider_source, "outsider0", 0);

	iotally_inc(&stats, loads);
	return err;
}
module_init(outsider_init);

static void __exit outsider_exit(void)
{
	iotally_unregister(&stats);
}
module_exit(outsider_exit);

MODULE_DESCRIPTION("Out-of-tree user of iotally");
MODULE_LICENSE("GPL");
