/* SPDX-License-Identifier: GPL-2.0 */
/* Two windows side by side. */
#ifndef IOTALLY_COMPARE_H
#define IOTALLY_COMPARE_H

#include <iotally.h>
#include <stdio.h>

enum { BEFORE, AFTER, NR_SIDES };

struct comparison {
	const char *names[NR_SIDES];
	struct iotally_snapshot *windows[NR_SIDES];
	const struct iotally_selection *selection;
};

void compare_print(const struct comparison *comparison, bool json, FILE *out);

#endif /* IOTALLY_COMPARE_H */
