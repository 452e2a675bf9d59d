/* SPDX-License-Identifier: GPL-2.0 */
/* Counters that span devices: the PMU's totals, and a counter that several devices share. */
#ifndef IOTALLY_CORE_TOTAL_H
#define IOTALLY_CORE_TOTAL_H

#include "core/device.h"

int iotally_total_init(void);
void iotally_total_exit(void);
void iotally_total_join(struct iotally_device *dev);
void iotally_total_leave(struct iotally_device *dev);
void iotally_link(struct iotally_device *dev, unsigned int word, u64 __percpu *counter);
void iotally_unlink(struct iotally_device *dev);
u64 iotally_total_on_cpu(unsigned int word, int cpu);
u64 iotally_word_on_cpu(struct iotally_device *dev, unsigned int word, int cpu);

#endif /* IOTALLY_CORE_TOTAL_H */
