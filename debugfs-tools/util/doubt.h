/* SPDX-License-Identifier: GPL-2.0 */
/* Reasons why the figures may lack some of the I/O. Whoever finds one notes it, and a gate then fails. */
#ifndef IOTALLY_DOUBT_H
#define IOTALLY_DOUBT_H

#include <stddef.h>

#include "util/macros.h"

__printf(1, 2) void doubt(const char *format, ...);

/* The same, for one that is worth a warning without a gate too. */
__printf(1, 2) void say_doubt(const char *format, ...);

/* The first few, each once, and then NULL. */
const char *doubt_at(size_t index);

#endif /* IOTALLY_DOUBT_H */
