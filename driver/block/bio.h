/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that follow bios. */
#ifndef IOTALLY_BIO_H
#define IOTALLY_BIO_H

#include "lib/probe.h"

/* The second set sees bios begin. It needs the first, which sees them end. */
extern struct iotally_probes iotally_bio_end_probes, iotally_bio_probes;

#endif /* IOTALLY_BIO_H */
