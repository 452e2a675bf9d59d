/* SPDX-License-Identifier: GPL-2.0 */
/* Two windows side by side. */
#ifndef IOTALLY_COMPARE_H
#define IOTALLY_COMPARE_H

#include "gate/pairs.h"
#include "util/json.h"

void compare_print(const struct comparison *comparison, FILE *out);

/* A document for json_print(). */
struct json_object *compare_json(const struct comparison *comparison);

#endif /* IOTALLY_COMPARE_H */
