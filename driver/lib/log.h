/* SPDX-License-Identifier: GPL-2.0 */
/* The prefix of the module's lines in the kernel's log. */
#ifndef IOTALLY_LIB_LOG_H
#define IOTALLY_LIB_LOG_H

#include <linux/printk.h>

#undef pr_fmt
#define pr_fmt(fmt) "iotally: " fmt

#endif /* IOTALLY_LIB_LOG_H */
