// SPDX-License-Identifier: GPL-2.0
/*
 * The trace event calls us under the lock of all tracepoints, where no probe can
 * be attached. So a worker tells the sources, and the first few I/Os may lack a submitter.
 */

#include <linux/workqueue.h>

#define CREATE_TRACE_POINTS
#include "events/trace.h"

const char iotally_op_names[IOTALLY_NR_OPS][8] = {
	[IOTALLY_READ] = "read",
	[IOTALLY_WRITE] = "write",
	[IOTALLY_DISCARD] = "discard",
	[IOTALLY_FLUSH] = "flush",
};

static DEFINE_SPINLOCK(state_lock);
/* The trace event can be enabled before the module's init and after its exit. */
static bool running, wanted;
static bool served;
static int (*serve)(bool tracing) __ro_after_init;

static void follow(struct work_struct *work)
{
	bool tracing = READ_ONCE(wanted) && READ_ONCE(running);

	if (tracing && !served) {
		WRITE_ONCE(served, !serve(true));
	} else if (!tracing && served) {
		WRITE_ONCE(served, false);
		serve(false);
	}
}
static DECLARE_WORK(follower, follow);

static void change(bool *flag, bool value)
{
	bool before;

	spin_lock(&state_lock);
	before = running && wanted;
	WRITE_ONCE(*flag, value);
	if (before != (running && wanted))
		queue_work(system_unbound_wq, &follower);
	spin_unlock(&state_lock);
}

int iotally_tracing_begins(void)
{
	change(&wanted, true);
	return 0;
}

void iotally_tracing_ends(void)
{
	change(&wanted, false);
}

bool iotally_tracing_is_served(void)
{
	return READ_ONCE(served) && READ_ONCE(wanted);
}

void __init iotally_tracing_init(int (*function)(bool tracing))
{
	serve = function;
	change(&running, true);
}

void iotally_tracing_exit(void)
{
	change(&running, false);
	flush_work(&follower);
}
