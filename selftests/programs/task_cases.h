/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs that count their own I/O share. Each runs as: PROGRAM DISK CASE... */
#ifndef TASK_CASES_H
#define TASK_CASES_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK	4096
#define NOBODY	65534

#define expect(got, wanted)	expect_at(__LINE__, #got, got, wanted)

struct test_case {
	const char *name;
	void (*run)(void);
};

static const char *disk_path;
static int disk;

static inline void expect_at(int line, const char *what, long long got, long long wanted)
{
	if (got != wanted)
		errx(1, "line %d: %s is %lld, not %lld (errno: %m)", line, what, got, wanted);
}

/* Each is one bio. */
static inline void transfer(int reads, int writes)
{
	static _Alignas(BLOCK) char buffer[BLOCK];

	while (reads--)
		expect(pread(disk, buffer, BLOCK, 0), BLOCK);
	while (writes--)
		expect(pwrite(disk, buffer, BLOCK, 0), BLOCK);
}

static inline void reap(pid_t child)
{
	int status;

	expect(waitpid(child, &status, 0), child);
	expect(status, 0);
}

static inline void read_in_child(int count)
{
	pid_t child = fork();

	if (!child) {
		transfer(count, 0);
		_exit(0);
	}
	reap(child);
}

static inline void *read_and_return(void *count)
{
	transfer(*(int *)count, 0);
	return NULL;
}

static inline void read_in_thread(int count)
{
	pthread_t thread;

	expect(pthread_create(&thread, NULL, read_and_return, &count), 0);
	expect(pthread_join(thread, NULL), 0);
}

static inline void read_on_cpu(int cpu, int count)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	expect(sched_setaffinity(0, sizeof(set), &set), 0);
	transfer(count, 0);
}

/* The caller's script puts the setting back. */
static inline void become_nobody(int paranoid)
{
	FILE *setting = fopen("/proc/sys/kernel/perf_event_paranoid", "w");

	expect(setting && fprintf(setting, "%d\n", paranoid) > 0 && !fclose(setting), 1);
	expect(setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY), 0);
}

/* Each case has a process of its own. @cases ends with an empty one. */
static inline int run_cases(const struct test_case *cases, int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: %s DISK CASE...", argv[0]);
	disk_path = argv[1];
	disk = open(disk_path, O_RDWR | O_DIRECT);
	if (disk < 0)
		err(1, "%s", disk_path);
	for (int i = 2; i < argc; i++) {
		const struct test_case *each = cases;
		pid_t child;

		while (each->name && strcmp(each->name, argv[i]))
			each++;
		if (!each->name)
			errx(2, "no case '%s'", argv[i]);
		child = fork();
		if (!child) {
			each->run();
			exit(0);
		}
		reap(child);
	}
	return 0;
}

#endif /* TASK_CASES_H */
