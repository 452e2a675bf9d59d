// SPDX-License-Identifier: GPL-2.0
/*
 * A gmon.out for GNU gprof, with I/O in place of time. Addresses are those of
 * link time, whatever the program was loaded at, and numbers are in the byte
 * order of this machine.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/gmon_out.h>

#include "profile/profile.h"
#include "util/message.h"

/* gprof's smallest bin. Each gets a histogram of its own, so the file is small. */
#define BIN_BYTES	2

/* gprof adds up in an int. This leaves room for rounding. */
#define MAX_TICKS	(1U << 30)

/* gprof shows @rate ticks as one @name. */
struct unit {
	uint64_t tick;
	uint32_t rate;
	char name[15];
	char letter;
};

/* A bio is a multiple of 512 bytes, so the first of each is exact. */
static const struct unit byte_units[] = {
	{ 512, 2, "KiB", 'K' }, { 1 << 19, 2, "MiB", 'M' }, { 1 << 29, 2, "GiB", 'G' }, {}
};

static const struct unit count_units[] = {
	{ 1, 1, "bios", 'b' }, { 1000, 1, "kbios", 'k' }, { 1000000, 1, "Mbios", 'M' }, {}
};

/* A call, or with no caller, the place in the program that a chain left it from. */
struct edge {
	uint64_t caller, address, weight;
};

struct gmon {
	FILE *out;
	const struct binary *program;
	const struct unit *unit;
};

const struct binary *profile_gmon_program(const struct profile *profile)
{
	const struct binary *heaviest = NULL;
	uint64_t most = 0;
	struct {
		const struct binary *binary;
		uint64_t weight;
	} *programs = allocated(calloc(profile->nr_chains + 1, sizeof(*programs)));

	for (size_t i = 0; i < profile->nr_chains; i++) {
		const struct chain *chain = profile->chains[i];
		size_t n = 0;

		if (!chain->program || !chain->program->elf)
			continue;
		while (programs[n].binary && programs[n].binary != chain->program)
			n++;
		programs[n].binary = chain->program;
		programs[n].weight += profile_weight(profile, chain->tally);
		if (programs[n].weight > most) {
			most = programs[n].weight;
			heaviest = chain->program;
		}
	}
	free(programs);
	return heaviest;
}

static void put_word(const struct gmon *gmon, uint32_t word)
{
	fwrite(&word, sizeof(word), 1, gmon->out);
}

static void put_address(const struct gmon *gmon, uint64_t address)
{
	if (gelf_getclass(gmon->program->elf) == ELFCLASS32)
		put_word(gmon, address);
	else
		fwrite(&address, sizeof(address), 1, gmon->out);
}

static void put_header(const struct gmon *gmon)
{
	struct gmon_hdr header = {};
	uint32_t version = GMON_VERSION;

	memcpy(header.cookie, GMON_MAGIC, sizeof(header.cookie));
	memcpy(header.version, &version, sizeof(header.version));
	fwrite(&header, sizeof(header), 1, gmon->out);
}

/* A bin has 16 bits, but gprof adds up the histograms of one range. */
static void put_bin(const struct gmon *gmon, uint64_t address, uint64_t ticks)
{
	while (ticks) {
		uint16_t bin = ticks < UINT16_MAX ? ticks : UINT16_MAX;

		fputc(GMON_TAG_TIME_HIST, gmon->out);
		put_address(gmon, address);
		put_address(gmon, address + BIN_BYTES);
		put_word(gmon, 1);
		put_word(gmon, gmon->unit->rate);
		fwrite(gmon->unit->name, sizeof(gmon->unit->name), 1, gmon->out);
		fputc(gmon->unit->letter, gmon->out);
		fwrite(&bin, sizeof(bin), 1, gmon->out);
		ticks -= bin;
	}
}

/* gprof shares a function among its callers by their counts, so ticks stand for calls. */
static void put_edge(const struct gmon *gmon, const struct edge *edge)
{
	uint64_t ticks = (edge->weight + gmon->unit->tick / 2) / gmon->unit->tick;

	if (!edge->caller) {
		put_bin(gmon, edge->address, ticks);
	} else if (ticks) {
		fputc(GMON_TAG_CG_ARC, gmon->out);
		put_address(gmon, edge->caller);
		put_address(gmon, edge->address);
		put_word(gmon, ticks < UINT32_MAX ? ticks : UINT32_MAX);
	}
}

/* Calls through libraries are closed up. Returns the end of what was added. */
static struct edge *add_edges(struct edge *edge, const struct chain *chain,
			      const struct binary *program, uint64_t weight)
{
	const struct site *callee = NULL;

	for (size_t i = 0; i < chain->depth; i++) {
		const struct site *site = chain->sites[i];

		if (site->binary != program)
			continue;
		if (callee)
			*edge++ = (struct edge){ site->address, callee->address, weight };
		else
			*edge++ = (struct edge){ 0, site->address / BIN_BYTES * BIN_BYTES, weight };
		callee = site;
	}
	return edge;
}

static int compare_edges(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct edge, weight));
}

static const struct unit *choose_unit(const struct profile *profile)
{
	const struct unit *unit = profile->by_count ? count_units : byte_units;

	while (unit[1].tick && profile_weight(profile, profile->total) / unit->tick > MAX_TICKS)
		unit++;
	return unit;
}

void profile_write_gmon(const struct profile *profile, const struct binary *program, FILE *out)
{
	struct gmon gmon = { .out = out, .program = program, .unit = choose_unit(profile) };
	struct edge *edges, *end;
	size_t room = 1;

	for (size_t i = 0; i < profile->nr_chains; i++)
		room += profile->chains[i]->depth;
	edges = allocated(calloc(room, sizeof(*edges)));
	end = edges;
	for (size_t i = 0; i < profile->nr_chains; i++)
		end = add_edges(end, profile->chains[i], program,
				profile_weight(profile, profile->chains[i]->tally));
	qsort(edges, end - edges, sizeof(*edges), compare_edges);

	put_header(&gmon);
	for (struct edge *edge = edges; edge < end; edge++) {
		if (edge + 1 < end && !compare_edges(edge, edge + 1))
			edge[1].weight += edge->weight;
		else
			put_edge(&gmon, edge);
	}
	free(edges);
}
