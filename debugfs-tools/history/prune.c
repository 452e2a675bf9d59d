// SPDX-License-Identifier: GPL-2.0
/* Which segments of a history are removed. Only time that the newer ones hold makes one old. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "history/prune.h"
#include "util/message.h"

#define MAX_SEGMENT_BYTES	(8 << 20)
/* Pruning drops whole segments, so each is at most this part of either limit. */
#define MIN_SEGMENTS		8
#define BLOCK_BYTES		4096
/* A new segment takes the place of one or two. More go only if a limit was lowered. */
#define USUAL_REMOVALS		2

struct known_segment {
	/* First, for segment_compare(). */
	struct segment segment;
	/* Its size when it was read, or 0 if it was not. */
	off_t size;
	uint64_t recorded_ns, last_ns, interval_ns;
};

struct pruner pruner_new(struct history_limits limits, uint64_t interval_ns)
{
	return (struct pruner){
		.limits = limits,
		.interval_ns = interval_ns,
		.segment_ns = MIN(limits.keep_ns / MIN_SEGMENTS, MAX_SEGMENT_NS),
		.segment_bytes = MIN(limits.max_bytes / MIN_SEGMENTS, MAX_SEGMENT_BYTES),
	};
}

void pruner_clear(struct pruner *pruner)
{
	free(pruner->known);
}

static void read_segment(const struct pruner *pruner, int directory_fd, struct known_segment *known, off_t size)
{
	const struct known_segment *earlier = NULL;
	struct segment_summary summary;

	if (pruner->known)
		earlier = bsearch(known, pruner->known, pruner->nr_known, sizeof(*known), segment_compare);
	if (earlier && earlier->size == size) {
		*known = *earlier;
		return;
	}
	summary = segment_sum_up(segment_open(directory_fd, known->segment.name));
	known->size = size;
	known->recorded_ns = summary.recorded_ns;
	known->interval_ns = summary.interval_ns;
	known->last_ns = entry_number(summary.last ?: "", " realtime_ns=");
	free(summary.last);
}

/*
 * The time that was recorded from the start of a segment to that of @next. A run has no gaps,
 * so mostly the names tell. Reading a week of segments at each start would take a minute.
 */
static uint64_t recorded_ns(const struct pruner *pruner, int directory_fd, struct known_segment *known,
			    off_t size, const struct segment *next)
{
	uint64_t ns = next->start_ns - known->segment.start_ns;
	bool same_run = next->run == known->segment.run;

	if (size && same_run && ns < pruner->segment_ns + gap_ns(pruner->interval_ns))
		return ns;
	read_segment(pruner, directory_fd, known, size);
	ns = next->start_ns - known->last_ns;
	return known->recorded_ns + (same_run && ns < gap_ns(known->interval_ns) ? ns : 0);
}

static bool remove_segment(const char *directory, int directory_fd, const char *name)
{
	if (!unlinkat(directory_fd, name, 0))
		return true;
	say("cannot remove %s/%s: %m", directory, name);
	return false;
}

static bool is_file(int directory_fd, const char *name, struct stat *st)
{
	return !fstatat(directory_fd, name, st, 0) && S_ISREG(st->st_mode);
}

void prune(struct pruner *pruner, const char *directory, int directory_fd, const struct segment *new,
	   size_t size)
{
	uint64_t bytes = roundup(MAX(pruner->segment_bytes, size), BLOCK_BYTES), age_ns = 0;
	struct segment *segments;
	ssize_t count = segment_list(directory, &segments);
	struct known_segment *known = allocated(calloc(MAX(count, 1), sizeof(*known)));
	const struct segment *next = new;
	size_t nr_removed = 0;

	for (ssize_t i = count - 1; i >= 0; i--) {
		const char *name = segments[i].name;
		struct stat st;

		known[i].segment = segments[i];
		if (!strcmp(name, new->name) || !is_file(directory_fd, name, &st))
			continue;
		bytes += roundup(st.st_size, BLOCK_BYTES);
		if (age_ns >= pruner->limits.keep_ns || bytes > pruner->limits.max_bytes)
			nr_removed += remove_segment(directory, directory_fd, name);
		else if (pruner->limits.keep_ns != UINT64_MAX)
			age_ns += recorded_ns(pruner, directory_fd, &known[i], st.st_size, next);
		next = &segments[i];
	}
	if (nr_removed > USUAL_REMOVALS)
		say("removed the %zu oldest files of %s, which were beyond its limit", nr_removed, directory);
	free(pruner->known);
	pruner->known = known;
	pruner->nr_known = MAX(count, 0);
	free(segments);
}

void prune_oldest(const char *directory, int directory_fd, const struct segment *open)
{
	struct segment *segments;
	ssize_t count = segment_list(directory, &segments);
	struct stat st;

	for (ssize_t i = 0; i < count && strcmp(segments[i].name, open->name); i++) {
		if (!is_file(directory_fd, segments[i].name, &st) ||
		    !remove_segment(directory, directory_fd, segments[i].name))
			continue;
		say("the disk stays full: removed %s/%s to make room", directory, segments[i].name);
		break;
	}
	free(segments);
}
