// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: "command;outermost;...;innermost weight". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "util/escape.h"
#include "util/message.h"

struct line {
	char *frames;
	uint64_t weight;
};

static void put_frame(const char *name, FILE *out)
{
	char *safe = escape(name, ESCAPE_UTF8);

	for (const char *next = safe; *next; next++) {
		if (*next == ';')
			fputs("\\x3b", out);
		else
			fputc(*next, out);
	}
	free(safe);
}

static char *fold(const struct chain *chain)
{
	char *frames = NULL;
	size_t size;
	FILE *out = allocated(open_memstream(&frames, &size));

	put_frame(chain->command, out);
	for (size_t i = chain->depth; i--;) {
		fputc(';', out);
		put_frame(site_function(chain->sites[i]), out);
	}
	return allocated(fclose(out) ? NULL : frames);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->frames, ((const struct line *)b)->frames);
}

void profile_write_folded(const struct profile *profile, FILE *out)
{
	size_t count = profile->nr_chains;
	struct line *lines = allocated(calloc(count + 1, sizeof(*lines)));

	for (size_t i = 0; i < count; i++) {
		lines[i].frames = fold(profile->chains[i]);
		lines[i].weight = profile_weight(profile, profile->chains[i]->tally);
	}
	qsort(lines, count, sizeof(*lines), compare_lines);
	/* Chains that differ only in the places of their calls make one line. */
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && !compare_lines(&lines[i], &lines[i + 1]))
			lines[i + 1].weight += lines[i].weight;
		else if (lines[i].weight)
			fprintf(out, "%s %" PRIu64 "\n", lines[i].frames, lines[i].weight);
		free(lines[i].frames);
	}
	free(lines);
}
