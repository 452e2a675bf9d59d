// SPDX-License-Identifier: GPL-2.0
/*
 * A PIE without frame pointers, in which heavy() does three times the I/O of light().
 *
 *	profile_target DISK ROUNDS count	three reads of 4 KiB against one
 *	profile_target DISK ROUNDS bytes	a write of 24 KiB against two reads of 4 KiB
 *	profile_target DISK ROUNDS spread	the same, in a thread and a renamed child
 *	profile_target DISK ROUNDS later	as spread, and in an older thread, once stdin ends
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK	4096

static _Alignas(BLOCK) char buffer[6 * BLOCK];
static int disk, rounds;
static bool by_count;

static __attribute__((__noipa__)) void heavy(void)
{
	if (!by_count && pwrite(disk, buffer, sizeof(buffer), 0) != sizeof(buffer))
		err(1, "write");
	for (int i = 0; by_count && i < 3; i++)
		if (pread(disk, buffer, BLOCK, 0) != BLOCK)
			err(1, "read");
}

static __attribute__((__noipa__)) void light(void)
{
	for (int i = by_count; i < 2; i++)
		if (pread(disk, buffer, BLOCK, 0) != BLOCK)
			err(1, "read");
}

static __attribute__((__noipa__)) void *work(void *unused)
{
	for (int i = 0; i < rounds; i++) {
		heavy();
		light();
	}
	return unused;
}

static int spread(void)
{
	pid_t child = fork();
	pthread_t thread;
	int status;

	if (!child) {
		prctl(PR_SET_NAME, "a;b\n\033[2J");
		work(NULL);
		_exit(0);
	}
	/* A shell's process substitution is a child too. */
	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL) ||
	       waitpid(child, &status, 0) != child || status;
}

static void *work_later(void *unused)
{
	getchar();
	return work(unused);
}

/* It says when its second thread exists. */
static int later(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work_later, NULL) || puts("ready") < 0 || fflush(stdout))
		return 1;
	return pthread_join(thread, NULL) || spread();
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: profile_target DISK ROUNDS count|bytes|spread|later");
	disk = open(argv[1], O_RDWR | O_DIRECT);
	if (disk < 0)
		err(1, "%s", argv[1]);
	rounds = atoi(argv[2]);
	by_count = !strcmp(argv[3], "count");
	if (!strcmp(argv[3], "later"))
		return later();
	return strcmp(argv[3], "spread") ? !!work(NULL) : spread();
}
