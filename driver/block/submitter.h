/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the probe that notes who submits each bio attached while someone traces. */
#ifndef IOTALLY_SUBMITTER_H
#define IOTALLY_SUBMITTER_H

#include <linux/types.h>

/* Called by the trace event as it gets its first user, and loses its last. */
int iotally_tracing_begins(void);
void iotally_tracing_ends(void);

bool iotally_submitters_are_noted(void);
void iotally_submitters_init(void);
void iotally_submitters_exit(void);

#endif /* IOTALLY_SUBMITTER_H */
