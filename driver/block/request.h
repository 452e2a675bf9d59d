/* SPDX-License-Identifier: GPL-2.0 */
/* The probes for blk-mq disks. */
#ifndef IOTALLY_BLOCK_REQUEST_H
#define IOTALLY_BLOCK_REQUEST_H

#include "lib/probe.h"

extern struct iotally_probes iotally_request_probes;

#endif /* IOTALLY_BLOCK_REQUEST_H */
