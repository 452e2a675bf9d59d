// SPDX-License-Identifier: GPL-2.0
/* The distinct call chains of a profile. Its size follows them, not the samples. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "util/message.h"

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	if (a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	if (a->program != b->program)
		return (uintptr_t)a->program < (uintptr_t)b->program ? -1 : 1;
	return memcmp(a->sites, b->sites, a->depth * sizeof(*a->sites)) ?:
	       strcmp(a->command, b->command);
}

static struct chain *copy_chain(const struct chain *sample)
{
	size_t size = sample->depth * sizeof(*sample->sites);
	struct chain *chain = allocated(malloc(sizeof(*chain) + size));

	*chain = *sample;
	chain->sites = memcpy(chain + 1, sample->sites, size);
	return chain;
}

void profile_add(struct profile *profile, const struct chain *sample)
{
	struct chain **node = allocated(tsearch(sample, &profile->index, compare_chains));

	tally_add(&profile->total, sample->tally);
	if (*node != sample) {
		tally_add(&(*node)->tally, sample->tally);
		return;
	}
	*node = copy_chain(sample);
	if (profile->nr_chains == profile->room) {
		profile->room = profile->room * 2 + 1;
		profile->chains = allocated(reallocarray(profile->chains, profile->room,
							 sizeof(*profile->chains)));
	}
	profile->chains[profile->nr_chains++] = *node;
}

void profile_free(struct profile *profile)
{
	tdestroy(profile->index, free);
	free(profile->chains);
}
