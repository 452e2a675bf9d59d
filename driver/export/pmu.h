/* SPDX-License-Identifier: GPL-2.0 */
/* The "iotally" PMU, and the names of its events. */
#ifndef IOTALLY_EXPORT_PMU_H
#define IOTALLY_EXPORT_PMU_H

#include <linux/sysfs.h>

#include "core/device.h"

/* pmu.c. @source is the primary one, and must last until the exit. */
extern const struct attribute_group iotally_pmu_format_group;
int iotally_pmu_init(const struct iotally_source *source);
void iotally_pmu_exit(void);

/* alias.c */
struct pmu;
int iotally_alias_init(struct pmu *pmu, const struct iotally_source *primary,
		       struct attribute_group *events);
void iotally_alias_exit(struct attribute_group *events);
const char *iotally_alias_prefix(const struct iotally_device *dev);

#endif /* IOTALLY_EXPORT_PMU_H */
