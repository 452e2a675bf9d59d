/* SPDX-License-Identifier: GPL-2.0 */
/* From the names of counters and devices to perf events. */
#ifndef IOTALLY_PMU_H
#define IOTALLY_PMU_H

#include <linux/perf_event.h>

#include "lib/model/model.h"

enum iot_pmu { IOT_PMU_DEVICE, IOT_PMU_TASK };

/* Set the size, type and configs of @attr. @device is an operand, or NULL. */
int iot_pmu_describe(enum iot_pmu pmu, const char *name, const char *device,
		     struct perf_event_attr *attr);

/* Report why perf_event_open() failed with @error for that event, and return -1. */
int iot_pmu_refused(enum iot_pmu pmu, const char *name, const char *device, int error);

#endif /* IOTALLY_PMU_H */
