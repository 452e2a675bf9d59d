/* SPDX-License-Identifier: GPL-2.0 */
/* The interrupts of a disk's controller. */
#ifndef IOTALLY_BLOCK_IRQ_H
#define IOTALLY_BLOCK_IRQ_H

#include "block/disk.h"
#include "lib/probe.h"

extern struct iotally_probes iotally_irq_probes;
int iotally_controller_get(struct iotally_disk *disk);
struct iotally_controller *iotally_controller_put(struct iotally_disk *disk);
void iotally_controller_free(struct iotally_controller *controller);
void iotally_irq_exit(void);
u64 __percpu *iotally_controller_counter(struct iotally_controller *controller);

#endif /* IOTALLY_BLOCK_IRQ_H */
