/* SPDX-License-Identifier: GPL-2.0 */
/* The host's files, which a container may have somewhere else. */
#ifndef IOTALLY_HOST_H
#define IOTALLY_HOST_H

#include <stdbool.h>

#include "util/macros.h"

/* Allocated: an absolute path in /proc, /sys or /dev, under IOTALLY_SYSROOT. */
__printf(1, 2) char *host_path(const char *format, ...);

bool is_in_dev(const char *path);

#endif /* IOTALLY_HOST_H */
