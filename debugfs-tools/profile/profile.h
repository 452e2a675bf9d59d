/* SPDX-License-Identifier: GPL-2.0 */
/* A profile: the bios that each call chain submitted, and the ways to write that down. */
#ifndef IOTALLY_PROFILE_H
#define IOTALLY_PROFILE_H

#include <stdio.h>

#include "profile/processes.h"

struct tally {
	uint64_t bios, bytes;
};

struct chain {
	char command[COMMAND_SIZE];
	struct binary *program;
	/* From the innermost call. */
	struct site **sites;
	size_t depth;
	struct tally tally;
};

/* Starts as zeros. */
struct profile {
	bool by_count;
	struct chain **chains;
	size_t nr_chains;
	struct tally total;
	/* Private. */
	void *index;
	size_t room;
};

static inline void tally_add(struct tally *sum, struct tally part)
{
	sum->bios += part.bios;
	sum->bytes += part.bytes;
}

static inline uint64_t profile_weight(const struct profile *profile, struct tally tally)
{
	return profile->by_count ? tally.bios : tally.bytes;
}

/* chains.c: @sample is copied if its chain is new. */
void profile_add(struct profile *profile, const struct chain *sample);
void profile_free(struct profile *profile);

/* top.c: a table of the @limit heaviest functions. */
void profile_write_top(const struct profile *profile, size_t limit, FILE *out);

/* folded.c: a line for each chain of functions, for flame graphs. */
void profile_write_folded(const struct profile *profile, FILE *out);

/* gmon.c: gprof knows one program. This is the heaviest, or NULL if there is none. */
const struct binary *profile_gmon_program(const struct profile *profile);
void profile_write_gmon(const struct profile *profile, const struct binary *program, FILE *out);

#endif /* IOTALLY_PROFILE_H */
