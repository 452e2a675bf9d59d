// SPDX-License-Identifier: GPL-2.0
/* Self-measurement through libiotally. */
#define _GNU_SOURCE
#include <iotally.h>
#include <sys/resource.h>

#include "task_cases.h"

/* Opening fails with @error, and the message holds @words. */
#define expect_refusal(counter, error, words)					\
	do {									\
		expect((counter) ? 0 : errno, error);				\
		if (!strstr(iotally_error(), words))				\
			errx(1, "line %d: %s", __LINE__, iotally_error());	\
	} while (0)

static pthread_barrier_t start;

static uint64_t value(struct iotally_counter *counter)
{
	uint64_t count;

	if (!counter || iotally_counter_read(counter, &count))
		errx(1, "%s", iotally_error());
	return count;
}

static void life_cycle(void)
{
	int first_free = dup(disk);
	struct iotally_counter *counter;

	close(first_free);
	counter = iotally_counter_open_thread("write_bytes", NULL, IOTALLY_COUNTER_DISABLED);
	transfer(1, 1);
	expect(value(counter), 0);
	expect(iotally_counter_enable(counter), 0);
	transfer(1, 2);
	expect(iotally_counter_disable(counter), 0);
	transfer(1, 4);
	expect(value(counter), 2 * BLOCK);
	expect(iotally_counter_reset(counter) || iotally_counter_enable(counter), 0);
	transfer(1, 8);
	expect(value(counter), 8 * BLOCK);
	iotally_counter_close(counter);
	expect(dup(disk), first_free);
}

static void *read_after_start(void *count)
{
	pthread_barrier_wait(&start);
	return read_and_return(count);
}

static void scopes(void)
{
	struct iotally_counter *thread, *offspring, *process, *family;
	pthread_t older;
	int count = 8;

	pthread_barrier_init(&start, NULL, 2);
	expect(pthread_create(&older, NULL, read_after_start, &count), 0);
	thread = iotally_counter_open_thread("read_bios", NULL, 0);
	offspring = iotally_counter_open_thread("read_bios", NULL, IOTALLY_COUNTER_CHILDREN);
	process = iotally_counter_open_process("read_bios", 0, NULL, 0);
	family = iotally_counter_open_process("read_bios", 0, NULL, IOTALLY_COUNTER_CHILDREN);

	transfer(1, 0);
	read_in_thread(2);
	read_in_child(4);
	pthread_barrier_wait(&start);
	pthread_join(older, NULL);
	expect(value(thread), 1);
	expect(value(offspring), 1 + 2 + 4);
	expect(value(process), 1 + 2 + 8);
	expect(value(family), 1 + 2 + 4 + 8);

	expect(iotally_counter_reset(family), 0);
	read_in_child(3);
	expect(value(family), 3);
}

static void other_process(void)
{
	struct iotally_counter *counter;
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		transfer(5, 0);
		_exit(0);
	}
	expect(waitpid(child, NULL, WUNTRACED), child);
	counter = iotally_counter_open_process("read_bios", child, NULL, 0);
	transfer(1, 0);
	kill(child, SIGCONT);
	reap(child);
	expect(value(counter), 5);
	expect_refusal(iotally_counter_open_process("read_bios", child, NULL, 0), ESRCH, "no process");
}

static void devices(void)
{
	struct iotally_counter *here = iotally_counter_open_thread("read_bios", disk_path, 0);
	struct iotally_counter *elsewhere = iotally_counter_open_thread("read_bios", "vda", 0);
	struct iotally_counter *busy = iotally_counter_open_device("read_ios", disk_path, 0);
	struct iotally_counter *idle = iotally_counter_open_device("read_ios", "vda", 0);
	struct iotally_counter *total = iotally_counter_open_device("read_bytes", NULL, 0);

	read_on_cpu(0, 1);
	read_on_cpu(1, 2);
	read_in_child(4);
	expect(value(here), 3);
	expect(value(elsewhere), 0);
	expect(value(busy), 7);
	expect(value(idle), 0);
	expect(value(total), 7 * BLOCK);
}

static void mistakes(void)
{
	struct rlimit few = { .rlim_cur = 16, .rlim_max = 16 };

	expect_refusal(iotally_counter_open_thread("read_ios", NULL, 0), EINVAL, "no counter");
	expect_refusal(iotally_counter_open_thread("../type", NULL, 0), EINVAL, "no counter");
	expect_refusal(iotally_counter_open_thread("read_bios", NULL, 1 << 9), EINVAL, "flags");
	expect_refusal(iotally_counter_open_thread("read_bios", "absent", 0), ENXIO, "absent");
	expect_refusal(iotally_counter_open_thread("read_bios", "*", 0), EINVAL, "matches both");
	expect_refusal(iotally_counter_open_device("reads", disk_path, 0), EINVAL, "no counter");
	expect_refusal(iotally_counter_open_device("in_flight", disk_path, 0), EOPNOTSUPP, "snapshot");

	expect(setrlimit(RLIMIT_NOFILE, &few), 0);
	while (iotally_counter_open_device("read_ios", NULL, 0))
		;
	expect(errno, EMFILE);
}

static void strict_user(void)
{
	become_nobody(2);
	expect_refusal(iotally_counter_open_thread("read_bios", NULL, 0), EACCES, "paranoid to 1");
}

static void lenient_user(void)
{
	struct iotally_counter *counter;

	become_nobody(1);
	counter = iotally_counter_open_thread("read_bios", NULL, 0);
	transfer(3, 0);
	expect(value(counter), 3);
	expect_refusal(iotally_counter_open_process("read_bios", 1, NULL, 0), EACCES, "your own");
	expect_refusal(iotally_counter_open_device("read_ios", NULL, 0), EACCES, "paranoid to 0");
}

static void no_module(void)
{
	expect_refusal(iotally_counter_open_thread("read_bios", NULL, 0), ENODEV, "modprobe");
	expect_refusal(iotally_counter_open_device("read_ios", NULL, 0), ENODEV, "modprobe");
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "life_cycle", life_cycle },
		{ "scopes", scopes },
		{ "other_process", other_process },
		{ "devices", devices },
		{ "mistakes", mistakes },
		{ "strict_user", strict_user },
		{ "lenient_user", lenient_user },
		{ "no_module", no_module },
		{}
	};

	return run_cases(cases, argc, argv);
}
