/* SPDX-License-Identifier: GPL-2.0 */
/* Notices the bios that io.max may hold. */
#ifndef IOTALLY_THROTTLE_H
#define IOTALLY_THROTTLE_H

#include <linux/types.h>

bool iotally_throttle_is_watched(void);
void iotally_throttle_init(void);
void iotally_throttle_exit(void);

#endif /* IOTALLY_THROTTLE_H */
