/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of probes on the kernel's tracepoints, attached while they have users. */
#ifndef IOTALLY_PROBE_H
#define IOTALLY_PROBE_H

#include <linux/tracepoint.h>

#include "compat/probe.h"

#define IOTALLY_MAX_PROBES 5

/* Probes attach in order, so that one which ends an I/O goes before one that begins it. */
struct iotally_probes {
	unsigned int users;
	struct iotally_probe {
		const char *name;
		void *function;
		struct tracepoint *tracepoint;
	} probe[IOTALLY_MAX_PROBES];
};

/* These tracepoints are not exported and are found by name, so check the type here. */
#define IOTALLY_PROBE(name, function)						\
	{ #name, __builtin_choose_expr(1, function, check_trace_callback_type_##name(function)) }

int iotally_probes_resolve(struct iotally_probes *probes);
int iotally_probes_get(struct iotally_probes *probes);
void iotally_probes_put(struct iotally_probes *probes);

#endif /* IOTALLY_PROBE_H */
