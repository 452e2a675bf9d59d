// SPDX-License-Identifier: GPL-2.0
/*
 * Run the module's busy time in threads, each with one I/O at a time on a queue of its own.
 *
 *	busy_threads check THREADS	compare it with the union of the I/Os' intervals
 *	busy_threads time THREADS	print the nanoseconds that it adds to an I/O
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernel_shims.h"

#define MOST_THREADS	64
#define CHECKED_IOS	4000
#define TIMED_IOS	1000000
#define TIMED_ROUNDS	5

struct interval {
	u64 start, end;
};

/* What keeps the time. COUNTER is the plain design, one shared count of busy queues. */
enum design { NONE, COUNTER, TOKEN };

static struct iotally_busy busy;
static struct iotally_hwq hwqs[MOST_THREADS];
static _Alignas(64) u64 counter;
static _Alignas(64) enum design design;
static u64 ticks;
static struct interval *intervals;
static size_t nr_threads;

static void spin(int turns)
{
	while (turns--)
		asm volatile("");
}

/*
 * A thread can lose its core between reading the clock and telling the token, which a probe
 * cannot. So this clock moves only between calls: a thread moves it while no other is in one.
 */
static pthread_rwlock_t clock_lock = PTHREAD_RWLOCK_INITIALIZER;

static u64 call(void (*function)(struct iotally_busy *, struct iotally_hwq *, u64), size_t queue)
{
	u64 now;

	pthread_rwlock_rdlock(&clock_lock);
	now = ticks;
	function(&busy, &hwqs[queue], now);
	pthread_rwlock_unlock(&clock_lock);
	return now;
}

static void let_time_pass(unsigned int *seed)
{
	if (rand_r(seed) % 2)
		return;
	pthread_rwlock_wrlock(&clock_lock);
	ticks += rand_r(seed) % 100000;
	pthread_rwlock_unlock(&clock_lock);
}

static void *do_checked_ios(void *arg)
{
	size_t queue = (size_t)arg;
	unsigned int seed = queue;

	for (int i = 0; i < CHECKED_IOS; i++) {
		struct interval *interval = &intervals[queue * CHECKED_IOS + i];

		interval->start = call(start_io, queue);
		let_time_pass(&seed);
		interval->end = call(end_io, queue);
		let_time_pass(&seed);
	}
	return NULL;
}

static void count(int step)
{
	u64 old = __atomic_load_n(&counter, __ATOMIC_RELAXED);

	while (!__atomic_compare_exchange_n(&counter, &old, old + step, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED))
		;
}

/* The disk is slow: a queue has its I/O in flight nearly all the time. */
static void *do_timed_ios(void *arg)
{
	struct iotally_hwq *hwq = &hwqs[(size_t)arg];

	for (int i = 0; i < TIMED_IOS; i++) {
		if (design == TOKEN)
			start_io(&busy, hwq, i);
		else if (design == COUNTER && !__atomic_fetch_add(&hwq->in_flight, 1, __ATOMIC_SEQ_CST))
			count(1);
		spin(500);
		if (design == TOKEN)
			end_io(&busy, hwq, i);
		else if (design == COUNTER && !__atomic_sub_fetch(&hwq->in_flight, 1, __ATOMIC_SEQ_CST))
			count(-1);
	}
	return NULL;
}

static void run_threads(void *(*function)(void *))
{
	pthread_t threads[MOST_THREADS];

	for (size_t i = 0; i < nr_threads; i++)
		if (pthread_create(&threads[i], NULL, function, (void *)i))
			errx(1, "cannot start a thread");
	for (size_t i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
}

static int by_start(const void *a, const void *b)
{
	const struct interval *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

static void check(void)
{
	size_t count = nr_threads * CHECKED_IOS;
	u64 wanted = 0, covered = 0, got;

	intervals = calloc(count, sizeof(*intervals));
	if (!intervals)
		err(1, "calloc");
	run_threads(do_checked_ios);
	qsort(intervals, count, sizeof(*intervals), by_start);
	for (size_t i = 0; i < count; i++) {
		wanted += MAX(intervals[i].end, covered) - MAX(intervals[i].start, covered);
		covered = MAX(intervals[i].end, covered);
	}
	got = iotally_busy_read(&busy, ticks, 0, 0);
	if (got != wanted || !wanted)
		errx(1, "busy for %" PRIu64 " of %" PRIu64 ", not %" PRIu64, got, ticks, wanted);
}

/* The nanoseconds of an I/O, in the best of a few rounds. */
static double time_design(enum design chosen)
{
	double best = 1e9;

	design = chosen;
	for (int round = 0; round < TIMED_ROUNDS; round++) {
		struct timespec start, end;

		clock_gettime(CLOCK_MONOTONIC, &start);
		run_threads(do_timed_ios);
		clock_gettime(CLOCK_MONOTONIC, &end);
		best = MIN(best, ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) /
				 TIMED_IOS);
	}
	return best;
}

int main(int argc, char **argv)
{
	double bare;

	nr_threads = argc == 3 ? atoi(argv[2]) : 0;
	if (!nr_threads || nr_threads > MOST_THREADS)
		errx(2, "usage: busy_threads check|time THREADS");
	iotally_busy_init(&busy, hwqs, nr_threads);
	iotally_busy_run(&busy, 0, true);
	if (!strcmp(argv[1], "check")) {
		check();
		return 0;
	}
	bare = time_design(NONE);
	printf("%7zu %8.0f", nr_threads, bare);
	printf(" %+8.0f", time_design(TOKEN) - bare);
	printf(" %+8.0f\n", time_design(COUNTER) - bare);
	return 0;
}
