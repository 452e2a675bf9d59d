/* SPDX-License-Identifier: GPL-2.0 */
/* The "iotally_capture" PMU. */
#ifndef IOTALLY_EVENTS_CAPTURE_H
#define IOTALLY_EVENTS_CAPTURE_H

#include <linux/jump_label.h>

#include "events/event.h"

DECLARE_STATIC_KEY_FALSE(iotally_capture_key);

static __always_inline bool iotally_is_capturing(void)
{
	return static_branch_unlikely(&iotally_capture_key);
}

/* For probes: once for each I/O, as for the trace event. */
void iotally_capture(const struct iotally_device *dev, const struct iotally_event *io);

int iotally_capture_init(void);
void iotally_capture_exit(void);

#endif /* IOTALLY_EVENTS_CAPTURE_H */
