/* SPDX-License-Identifier: GPL-2.0 */
/* What the makers of windows share. */
#ifndef IOTALLY_LIB_WINDOW_WINDOW_H
#define IOTALLY_LIB_WINDOW_WINDOW_H

#include "lib/model/model.h"

/* merge.c */
enum iot_window_kind {
	/* The end's raw values less its baseline. There is no start. */
	IOT_SINCE_RESET,
	/* The end's raw values less the start's. */
	IOT_BETWEEN,
	/* The end's baseline less the start's. */
	IOT_CLOSED,
	/* The sum of two windows. */
	IOT_SUM,
	/* The same, with the larger value of each gauge. */
	IOT_SUM_PEAKS,
};

/* Give @device, which is of a window, its values and its children. */
int iot_merge(struct iotally_device *device, enum iot_window_kind kind,
	      const struct iotally_device *start, const struct iotally_device *end);

/*
 * match.c: for each device of @earlier, set the same one of @later in @partners, and
 * mark that in @matched. Both arrays start zeroed.
 */
void iot_match_devices(const struct iotally_snapshot *earlier, const struct iotally_snapshot *later,
		       const struct iotally_device **partners, bool *matched);

/* window.c: from the baseline of @before to that of @after. */
struct iotally_snapshot *iot_window_closed(const struct iotally_snapshot *before,
					   const struct iotally_snapshot *after,
					   const struct iotally_selection *selection);

#endif /* IOTALLY_LIB_WINDOW_WINDOW_H */
