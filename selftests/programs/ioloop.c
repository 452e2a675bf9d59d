// SPDX-License-Identifier: GPL-2.0
/*
 * Print the nanoseconds that one 4 KiB direct read takes. In a guest that
 * counts instructions, those are instructions.
 *
 *	ioloop sync DEVICE COUNT	back to back; the best mean of five rounds
 *	ioloop mean DEVICE COUNT	back to back, in one round, with whatever runs meanwhile
 *	ioloop paced DEVICE COUNT	with a pause before each, which is not counted
 *	ioloop async DEVICE COUNT	for a device that takes time, which is not counted
 *	ioloop paced-async DEVICE COUNT	the same, with a pause before each
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BLOCK		4096
#define ROUNDS		5
#define PAUSE_NS	250000

static _Alignas(BLOCK) char buffer[BLOCK];
static int fd;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void read_block(void)
{
	if (pread(fd, buffer, BLOCK, 0) != BLOCK)
		err(1, "read");
}

static int64_t time_sync(int count, int rounds)
{
	int64_t best = INT64_MAX, time;
	int round, i;

	for (round = 0; round < rounds; round++) {
		time = now();
		for (i = 0; i < count; i++)
			read_block();
		time = now() - time;
		if (time < best)
			best = time;
	}
	return (best + count / 2) / count;
}

static void spin_for_a_pause(void)
{
	int64_t end = now() + PAUSE_NS;

	while (now() < end)
		;
}

static int64_t one_paced(void)
{
	int64_t start;

	spin_for_a_pause();
	start = now();
	read_block();
	return now() - start;
}

/* The start of the ring that an AIO context points to. */
struct ring {
	unsigned int id, size, head, tail;
};

static __attribute__((noipa)) int64_t spin(struct ring *ring, int64_t most)
{
	int64_t turns = 0;

	while (turns < most && __atomic_load_n(&ring->tail, __ATOMIC_RELAXED) == ring->head)
		turns++;
	return turns;
}

/* An idle CPU makes the guest's clock leap. So spin for the completion, and take the turns off. */
static int64_t one_async(void)
{
	static aio_context_t context;
	static int64_t per_turn;
	struct iocb iocb = {
		.aio_fildes = fd,
		.aio_buf = (uintptr_t)buffer,
		.aio_nbytes = BLOCK,
	}, *list = &iocb;
	struct io_event event;
	int64_t start, turns;

	if (!context) {
		if (syscall(SYS_io_setup, 1, &context))
			err(1, "io_setup");
		start = now();
		turns = spin((struct ring *)context, 1000000);
		per_turn = (now() - start + turns / 2) / turns;
	}
	start = now();
	if (syscall(SYS_io_submit, context, 1, &list) != 1)
		err(1, "io_submit");
	turns = spin((struct ring *)context, INT64_MAX);
	if (syscall(SYS_io_getevents, context, 1, 1, &event, NULL) != 1 || event.res != BLOCK)
		errx(1, "the read failed");
	return now() - start - turns * per_turn;
}

static int64_t one_paced_async(void)
{
	spin_for_a_pause();
	return one_async();
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* The mean of the reads that no timer tick fell into: a tick costs over 1,000 instructions. */
static int64_t time_each(int64_t (*one)(void), int count)
{
	int64_t *times = calloc(count, sizeof(*times)), sum = 0;
	int i;

	if (!times)
		err(1, "calloc");
	for (i = 0; i < count; i++)
		times[i] = one();
	qsort(times, count, sizeof(*times), compare);
	for (i = 0; i < count && times[i] < times[count / 2] + 1000; i++)
		sum += times[i];
	free(times);
	return (sum + i / 2) / i;
}

int main(int argc, char **argv)
{
	int count = argc == 4 ? atoi(argv[3]) : 0;
	int64_t time;

	if (count <= 0)
		errx(2, "usage: ioloop sync|mean|paced|async|paced-async DEVICE COUNT");
	fd = open(argv[2], O_RDONLY | O_DIRECT);
	if (fd < 0)
		err(1, "%s", argv[2]);
	if (!strcmp(argv[1], "sync"))
		time = time_sync(count, ROUNDS);
	else if (!strcmp(argv[1], "mean"))
		time = time_sync(count, 1);
	else if (!strcmp(argv[1], "paced"))
		time = time_each(one_paced, count);
	else
		time = time_each(strcmp(argv[1], "async") ? one_paced_async : one_async, count);
	printf("%lld\n", (long long)time);
	return 0;
}
