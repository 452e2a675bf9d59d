// SPDX-License-Identifier: GPL-2.0

#include <linux/sched/mm.h>

#include "lib/log.h"
#include "lib/probe.h"

static DEFINE_MUTEX(probes_lock);

#define for_each_probe(each, probes)						\
	for (each = (probes)->probe; each < (probes)->probe + IOTALLY_MAX_PROBES && each->name; each++)

static void match(struct tracepoint *tracepoint, void *data)
{
	struct iotally_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

int __init iotally_probes_resolve(struct iotally_probes *probes)
{
	struct iotally_probe *probe;

	for_each_probe(probe, probes) {
		for_each_kernel_tracepoint(match, probe);
		if (!probe->tracepoint) {
			pr_err("this kernel lacks the tracepoint %s\n", probe->name);
			return -EOPNOTSUPP;
		}
	}
	return 0;
}

static void detach_before(struct iotally_probes *probes, struct iotally_probe *end)
{
	while (end > probes->probe) {
		end--;
		if (end->name)
			tracepoint_probe_unregister(end->tracepoint, end->function, NULL);
	}
}

static int attach(struct iotally_probes *probes)
{
	struct iotally_probe *probe;
	int err;

	for_each_probe(probe, probes) {
		err = tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
		if (err) {
			detach_before(probes, probe);
			return err;
		}
	}
	return 0;
}

int iotally_probes_get(struct iotally_probes *probes)
{
	unsigned int flags = memalloc_noio_save();
	int err = 0;

	mutex_lock(&probes_lock);
	if (!probes->users)
		err = attach(probes);
	if (!err)
		probes->users++;
	mutex_unlock(&probes_lock);
	memalloc_noio_restore(flags);
	return err;
}

/* Probes can still be running afterwards, until tracepoint_synchronize_unregister(). */
void iotally_probes_put(struct iotally_probes *probes)
{
	unsigned int flags = memalloc_noio_save();

	mutex_lock(&probes_lock);
	if (!--probes->users)
		detach_before(probes, probes->probe + IOTALLY_MAX_PROBES);
	mutex_unlock(&probes_lock);
	memalloc_noio_restore(flags);
}
