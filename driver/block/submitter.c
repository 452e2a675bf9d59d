// SPDX-License-Identifier: GPL-2.0
/*
 * The trace event calls us under the lock of all tracepoints, where no probe can
 * be attached. So a worker does it, and the first few I/Os may lack a submitter.
 */

#include <linux/workqueue.h>

#include "block/bio.h"
#include "block/notes.h"
#include "block/submitter.h"

static DEFINE_SPINLOCK(state_lock);
/* The trace event can be enabled before the module's init and after its exit. */
static bool running, wanted;
static bool attached;

static void follow(struct work_struct *work)
{
	bool attach = READ_ONCE(wanted) && READ_ONCE(running);

	if (attach && !attached) {
		WRITE_ONCE(attached, !iotally_probes_get(&iotally_bio_probes));
	} else if (!attach) {
		if (attached)
			iotally_probes_put(&iotally_bio_probes);
		WRITE_ONCE(attached, false);
		/* Other users of the probes may have left notes too. */
		synchronize_rcu();
		iotally_notes_drop_submitters();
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

bool iotally_submitters_are_noted(void)
{
	return READ_ONCE(attached) && READ_ONCE(wanted);
}

void __init iotally_submitters_init(void)
{
	change(&running, true);
}

void iotally_submitters_exit(void)
{
	change(&running, false);
	flush_work(&follower);
}
