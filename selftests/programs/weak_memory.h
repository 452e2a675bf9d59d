/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory for made-up CPUs, as weakly ordered as arm64's or POWER's. On real x86 every atomic
 * update is a full barrier, so no test there could miss one.
 *
 * Each word keeps all the values that it has had. A view says, for each word, which is the
 * oldest that may still be read. A read returns that value or any later one, and an update
 * works on the latest. Barriers pass views from one CPU to another.
 *
 * No read returns a value that is written only later, although hardware may reorder so.
 */
#ifndef WEAK_MEMORY_H
#define WEAK_MEMORY_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MOST_WORDS	8
#define MOST_VALUES	256

struct view {
	int oldest[MOST_WORDS];
};

/* A CPU's view now, and at its last full barrier. */
struct observer {
	struct view now, fenced;
};

static struct word {
	const void *address;
	int latest;
	int64_t values[MOST_VALUES];
	/* What a read with acquire learns along with each value. */
	struct view released[MOST_VALUES];
} words[MOST_WORDS];

/* All that any CPU had seen when it passed a full barrier. */
static struct view fenced_by_any;

/* The name of an operation that orders nothing, to show that a test notices. */
static const char *unordered;

/* The program supplies this. It returns the calling CPU, or NULL if none is running. */
static struct observer *let_others_run(void);

/* All CPUs have stopped, and agree on each word. Their own views must be zeroed too. */
static void forget_old_values(void)
{
	for (int i = 0; i < MOST_WORDS; i++)
		words[i].address = NULL;
	fenced_by_any = (struct view){};
}

static int find_word(const void *address, int64_t value)
{
	for (int i = 0; i < MOST_WORDS; i++) {
		if (!words[i].address) {
			words[i].address = address;
			words[i].latest = 0;
			words[i].values[0] = value;
		}
		if (words[i].address == address)
			return i;
	}
	errx(2, "more than %d words", MOST_WORDS);
}

static void learn(struct view *view, const struct view *from)
{
	for (int i = 0; i < MOST_WORDS; i++)
		view->oldest[i] = MAX(view->oldest[i], from->oldest[i]);
}

static void full_barrier(struct observer *cpu)
{
	learn(&cpu->now, &fenced_by_any);
	cpu->fenced = cpu->now;
	fenced_by_any = cpu->now;
}

static int64_t weak_load(struct observer *cpu, const void *address, int64_t latest, bool acquire)
{
	int i, *oldest;

	if (!cpu)
		return latest;
	i = find_word(address, latest);
	oldest = &cpu->now.oldest[i];
	*oldest += random() % (words[i].latest - *oldest + 1);
	if (acquire)
		learn(&cpu->now, &words[i].released[*oldest]);
	return words[i].values[*oldest];
}

/* @cpu has just tried to update word @i, which now holds @value. */
static void weak_update(struct observer *cpu, int i, int64_t value, bool wrote, bool full)
{
	struct word *word = &words[i];

	cpu->now.oldest[i] = word->latest;
	if (!wrote)
		return;
	if (full)
		full_barrier(cpu);
	if (++word->latest == MOST_VALUES)
		errx(1, "a word was updated %d times: the CPUs make no progress", MOST_VALUES);
	cpu->now.oldest[i] = word->latest;
	word->values[word->latest] = value;
	word->released[word->latest] = word->released[word->latest - 1];
	learn(&word->released[word->latest], &cpu->fenced);
	if (full)
		full_barrier(let_others_run());
}

/* What kernel_shims.h builds its operations from. */
#define load(word, acquire) ({						\
	struct observer *reader = let_others_run();			\
	(__typeof__(*(word)))weak_load(reader, word, *(word), acquire);	\
})
#define before_update(word, full)					\
	struct observer *writer = let_others_run();			\
	int updated = find_word(word, *(word))
#define after_update(word, wrote, full)	weak_update(writer, updated, *(word), wrote, full)
#define is_ordered(name)		(strcmp(name, unordered) != 0)

#endif /* WEAK_MEMORY_H */
