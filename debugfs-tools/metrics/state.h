/* SPDX-License-Identifier: GPL-2.0 */
/* A ledger in a file, from one run of the exporter to the next. docs/metrics.md has the format. */
#ifndef IOTALLY_STATE_H
#define IOTALLY_STATE_H

#include "metrics/ledger.h"

/* Fill an empty @ledger, unless the file is missing or empty. Dies of any other content. */
void state_load(struct ledger *ledger, const char *path);

/* As replace_file(). */
char *state_save(const struct ledger *ledger, const char *path);

#endif /* IOTALLY_STATE_H */
