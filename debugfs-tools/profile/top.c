// SPDX-License-Identifier: GPL-2.0
/* The table of the functions that submitted most. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "util/message.h"
#include "util/table.h"
#include "util/units.h"

/* Every chain ends in one of these, so their callers are the news. */
static const char *const wrappers[] = {
	"libc.so", "libc-2.", "ld-musl-", "libpthread", "libstdc++.so", "libaio.so", "liburing.so",
};

struct function {
	const char *name, *file;
	struct tally self;
	uint64_t self_weight, total_weight;
	/* So that recursion counts once. */
	const struct chain *last_chain;
};

struct functions {
	void *index;
	struct function **all;
	size_t count;
};

static bool is_wrapper(const struct site *site)
{
	for (size_t i = 0; site->binary && i < ARRAY_SIZE(wrappers); i++)
		if (!strncmp(binary_name(site->binary), wrappers[i], strlen(wrappers[i])))
			return true;
	return false;
}

/* The depth of the call that a chain's bios are charged to. */
static size_t charged_depth(const struct chain *chain)
{
	for (size_t i = 0; i < chain->depth; i++)
		if (!is_wrapper(chain->sites[i]))
			return i;
	return 0;
}

static int compare_names(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->file, b->file);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct function *a = *(struct function *const *)left;
	const struct function *b = *(struct function *const *)right;

	if (a->self_weight != b->self_weight)
		return a->self_weight > b->self_weight ? -1 : 1;
	if (a->total_weight != b->total_weight)
		return a->total_weight > b->total_weight ? -1 : 1;
	return compare_names(a, b);
}

static struct function *function_at(struct functions *functions, struct site *site)
{
	struct function key = {
		.name = site_function(site), .file = site->binary ? binary_name(site->binary) : "-",
	};
	struct function **node = allocated(tsearch(&key, &functions->index, compare_names));

	if (*node != &key)
		return *node;
	*node = memcpy(allocated(malloc(sizeof(key))), &key, sizeof(key));
	functions->all = allocated(reallocarray(functions->all, functions->count + 1, sizeof(*node)));
	functions->all[functions->count++] = *node;
	return *node;
}

static void charge(struct functions *functions, const struct chain *chain, uint64_t weight)
{
	size_t charged = charged_depth(chain);

	for (size_t i = charged; i < chain->depth; i++) {
		struct function *function;

		if (i != charged && is_wrapper(chain->sites[i]))
			continue;
		function = function_at(functions, chain->sites[i]);
		if (i == charged) {
			tally_add(&function->self, chain->tally);
			function->self_weight += weight;
		}
		if (function->last_chain != chain)
			function->total_weight += weight;
		function->last_chain = chain;
	}
}

void profile_write_top(const struct profile *profile, size_t limit, FILE *out)
{
	static const char *const figures[] = { "SELF", "TOTAL", "BYTES", "BIOS", NULL };
	struct libscols_table *table = table_new(figures, 0);
	uint64_t whole = profile_weight(profile, profile->total);
	struct functions functions = {};
	bool follows = false;

	for (size_t i = 0; i < profile->nr_chains; i++)
		charge(&functions, profile->chains[i],
		       profile_weight(profile, profile->chains[i]->tally));
	if (functions.count)
		qsort(functions.all, functions.count, sizeof(*functions.all), heaviest_first);

	table_add_column(table, "FILE", 0);
	table_add_column(table, "FUNCTION", 0);
	for (size_t i = 0; i < functions.count && i < limit; i++) {
		const struct function *function = functions.all[i];

		table_add_row(table, human_percent(100 * ratio(function->self_weight, whole)).text,
			      human_percent(100 * ratio(function->total_weight, whole)).text,
			      human_total(function->self.bytes, IOTALLY_UNIT_BYTES).text,
			      human_total(function->self.bios, IOTALLY_UNIT_COUNT).text,
			      function->file, function->name, NULL);
	}
	table_print(table, out, &follows);
	tdestroy(functions.index, free);
	free(functions.all);
}
