/* SPDX-License-Identifier: GPL-2.0 */
/* Enabling, disabling and resetting devices. */
#ifndef IOTALLY_CORE_COMMAND_H
#define IOTALLY_CORE_COMMAND_H

#include "core/device.h"

/* They are carried out in this order. */
#define IOTALLY_ENABLE	BIT(0)
#define IOTALLY_DISABLE	BIT(1)
#define IOTALLY_RESET	BIT(2)

/* On the device @only, or on all if that is NULL. */
int iotally_command(struct iotally_device *only, unsigned int actions);

#endif /* IOTALLY_CORE_COMMAND_H */
