// SPDX-License-Identifier: GPL-2.0
/* Read a condition of --fail-if. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gate/condition.h"
#include "util/macros.h"
#include "util/message.h"

#define QUEUES		"queues."
#define EXAMPLES	"such as 'read_errors>0' or 'read_latency_ns.p99>+10%%', in quotes"

/* Each comes before any that it starts with. */
static const struct {
	const char *text;
	unsigned int relations;
} operators[] = {
	{ ">=", GREATER | EQUAL }, { "<=", LESS | EQUAL }, { "!=", LESS | GREATER }, { "==", EQUAL },
	{ ">", GREATER }, { "<", LESS }, { "=", EQUAL },
};

/* It may overwrite @suffix. */
static bool parse_aspect(char *suffix, struct measure *measure)
{
	static const char *const names[] = { "", "per_second", "count", "mean", "max" };

	measure->percent = 100;
	for (measure->aspect = 0; measure->aspect < ARRAY_SIZE(names); measure->aspect++)
		if (!strcmp(suffix, names[measure->aspect]))
			return true;
	/* JSON spells p99.9 as p99_9. */
	if (strchr(suffix, '_'))
		*strchr(suffix, '_') = '.';
	measure->aspect = ASPECT_PERCENTILE;
	return *suffix == 'p' && parse_quantity(suffix + 1, IOTALLY_UNIT_COUNT, &measure->percent) &&
	       measure->percent <= 100;
}

static void parse_figure(struct condition *condition, char *name)
{
	struct measure *measure = &condition->measure;
	char *suffix;

	measure->of_queues = !strncmp(name, QUEUES, strlen(QUEUES));
	suffix = name + (measure->of_queues ? strlen(QUEUES) : 0);
	measure->field = strsep(&suffix, ".");
	if (suffix && !parse_aspect(suffix, measure))
		die_usage("in '%s', what follows the field is not per_second, count, mean, max or a percentile such as p99",
			  condition->text);
}

struct condition condition_parse(const char *text)
{
	struct condition condition = { .text = text, .words = format_text("%s", text) };
	char *end = condition.words, *limit = NULL, *operator;

	for (const char *c = text; *c; c++)
		if (!isspace((unsigned char)*c))
			*end++ = *c;
	*end = '\0';
	operator = condition.words + strcspn(condition.words, "<>=!");
	for (size_t i = 0; !limit && i < ARRAY_SIZE(operators); i++) {
		if (strncmp(operator, operators[i].text, strlen(operators[i].text)))
			continue;
		condition.relations = operators[i].relations;
		limit = operator + strlen(operators[i].text);
	}
	if (!limit || !*limit || operator == condition.words)
		die_usage("'%s' is not a condition " EXAMPLES, text);
	*operator = '\0';
	parse_figure(&condition, condition.words);

	condition.sign = (*limit == '+') - (*limit == '-');
	condition.quantity = limit + abs(condition.sign);
	condition.is_percent = end[-1] == '%';
	if (condition.is_percent && !condition.sign)
		die_usage("in '%s', a percentage is a change, so it needs + or -", text);
	if (condition.is_percent)
		end[-1] = '\0';
	else if (condition.measure.aspect == ASPECT_RATE && !strcmp(end - 2, "/s"))
		end[-2] = '\0';
	return condition;
}

static const struct iotally_field *look_up(const struct measure *measure,
					   const struct iotally_snapshot *window,
					   const struct iotally_selection *selection)
{
	unsigned int kinds = measure->of_queues ? WITH_QUEUES :
			     1U << IOTALLY_SCOPE_DEVICE | iotally_selection_children(selection);
	const struct iotally_field *field = NULL;
	const struct iotally_source *source;

	for (size_t i = 0; window && (source = iotally_snapshot_source(window, i)); i++)
		for_each_kind(kind, kinds)
			field = field ?: iotally_source_find(source, kind, measure->field);
	return field;
}

static void check_aspect(const struct condition *condition, const struct iotally_field *field)
{
	const struct measure *measure = &condition->measure;

	if (iotally_field_is_histogram(field) && measure->aspect < ASPECT_COUNT)
		die_usage("%s is a histogram: put .p99, .mean, .max or .count after it", measure->field);
	if (!iotally_field_is_histogram(field) && measure->aspect >= ASPECT_COUNT)
		die_usage("in '%s', %s is no histogram", condition->text, measure->field);
	if (iotally_field_kind(field) == IOTALLY_KIND_GAUGE && measure->aspect == ASPECT_RATE)
		die_usage("%s is a present value, and has no rate", measure->field);
}

void condition_resolve(struct condition *condition, const struct comparison *comparison)
{
	static const char *const examples[] = {
		[IOTALLY_UNIT_COUNT] = "a number such as 5 or 2.5k",
		[IOTALLY_UNIT_BYTES] = "a size such as 4096 or 1.5MiB",
		[IOTALLY_UNIT_NS] = "a time such as 500us or 2ms",
	};
	struct measure *measure = &condition->measure;
	const struct iotally_field *field;
	enum iotally_unit unit;

	field = look_up(measure, comparison->windows[AFTER], comparison->selection) ?:
		look_up(measure, comparison->windows[BEFORE], comparison->selection);
	/* A field that only another release of the module has is missing, not misspelt. */
	if (field)
		check_aspect(condition, field);
	else if (!find_any_known_field(measure->field) && strcmp(measure->field, ELAPSED))
		die_usage("there is no figure '%s': 'iotally report FILE FILE' shows their names",
			  measure->field);
	measure->unit = field ? iotally_field_unit(field) : strstr(measure->field, "_ns") ? IOTALLY_UNIT_NS :
			strstr(measure->field, "_bytes") ? IOTALLY_UNIT_BYTES : IOTALLY_UNIT_COUNT;

	if (condition->sign && !comparison->windows[BEFORE])
		die_usage("'%s' is about a change, which takes 'iotally report' and two recordings",
			  condition->text);
	unit = condition->is_percent ? IOTALLY_UNIT_COUNT : measure_unit(measure);
	if (!parse_quantity(condition->quantity, unit, &condition->amount))
		die_usage("in '%s', '%s' is not %s", condition->text, condition->quantity, examples[unit]);
}
