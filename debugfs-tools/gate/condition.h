/* SPDX-License-Identifier: GPL-2.0 */
/* One condition of --fail-if, such as read_latency_ns.p99>+10%. Mistakes are usage errors. */
#ifndef IOTALLY_CONDITION_H
#define IOTALLY_CONDITION_H

#include "gate/measure.h"

enum relation { LESS = 1, EQUAL = 2, GREATER = 4 };

/**
 * struct condition - it holds if the figure AFTER has one of @relations to the limit
 * @text: as it was typed
 * @words: a copy for free(), which the other strings point into
 * @measure: the figure
 * @relations: of enum relation
 * @quantity: the limit as it was typed, without its sign
 * @sign: 1 or -1 if the limit is a change from the figure BEFORE, or else 0
 * @is_percent: of a change
 * @amount: the value of @quantity
 */
struct condition {
	const char *text;
	char *words;
	struct measure measure;
	unsigned int relations;
	const char *quantity;
	int sign;
	bool is_percent;
	double amount;
};

struct condition condition_parse(const char *text);

/* Look the figure up in the windows, which give its unit, and set @amount. */
void condition_resolve(struct condition *condition, const struct comparison *comparison);

#endif /* IOTALLY_CONDITION_H */
