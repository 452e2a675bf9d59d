/* SPDX-License-Identifier: GPL-2.0 */
/*
 * If module_init() fails, the kernel frees the module even while references
 * exist. So files and perf events refuse to open until it is live.
 */
#ifndef IOTALLY_LIB_LOADED_H
#define IOTALLY_LIB_LOADED_H

#include <linux/module.h>

static inline bool iotally_is_loaded(void)
{
	return READ_ONCE(THIS_MODULE->state) == MODULE_STATE_LIVE;
}

#endif /* IOTALLY_LIB_LOADED_H */
