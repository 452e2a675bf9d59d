// SPDX-License-Identifier: GPL-2.0
/* Reading the parameter "attached" gives a line for each probe on a tracepoint of the kernel. */

#include <linux/module.h>
#include <linux/tracepoint.h>

struct listing {
	char *page;
	int length;
};

static void list_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct listing *listing = data;
	struct tracepoint_func *probe;

	rcu_read_lock_sched();
	for (probe = rcu_dereference_raw(tracepoint->funcs); probe && probe->func; probe++)
		listing->length += scnprintf(listing->page + listing->length,
					     PAGE_SIZE - listing->length, "%s %ps\n",
					     tracepoint->name, probe->func);
	rcu_read_unlock_sched();
}

static int attached_get(char *page, const struct kernel_param *param)
{
	struct listing listing = { .page = page };

	for_each_kernel_tracepoint(list_tracepoint, &listing);
	return listing.length;
}

static const struct kernel_param_ops attached_ops = { .get = attached_get };
module_param_cb(attached, &attached_ops, NULL, 0400);

MODULE_DESCRIPTION("List the probes on tracepoints, for iotally's tests");
MODULE_LICENSE("GPL");
