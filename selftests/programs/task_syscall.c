// SPDX-License-Identifier: GPL-2.0
/* The iotally_task PMU, for a client that calls perf_event_open() itself. */
#define _GNU_SOURCE
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/iotally.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "task_cases.h"

/* The attribute's fields, if any, follow. Without a config it counts read_bios. */
#define open_on(pid, cpu, group, ...)						\
	open_event((struct perf_event_attr){ __VA_ARGS__ }, pid, cpu, group)
#define open_self(...)	open_on(0, -1, -1, __VA_ARGS__)

/* Returns a descriptor, or a negative error. */
static int open_event(struct perf_event_attr attr, pid_t pid, int cpu, int group)
{
	FILE *type = fopen("/sys/bus/event_source/devices/iotally_task/type", "r");
	int fd;

	expect(type && fscanf(type, "%u", &attr.type) == 1 && !fclose(type), 1);
	attr.size = sizeof(attr);
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group, 0);
	return fd < 0 ? -errno : fd;
}

static uint64_t value(int event)
{
	uint64_t count;

	expect(event < 0 ? event : 0, 0);
	expect(read(event, &count, sizeof(count)), sizeof(count));
	return count;
}

static void each_event(void)
{
	int events[IOTALLY_TASK_DISCARD_BYTES + 1];
	uint64_t range[] = { 0, 1 << 20 };

	for (int i = 0; i <= IOTALLY_TASK_DISCARD_BYTES; i++)
		events[i] = open_self(.config = i);
	transfer(7, 5);
	for (int i = 0; i < 3; i++)
		expect(ioctl(disk, BLKDISCARD, range), 0);
	expect(fsync(disk) || fsync(disk), 0);

	expect(value(events[IOTALLY_TASK_READ_BIOS]), 7);
	expect(value(events[IOTALLY_TASK_READ_BYTES]), 7 * BLOCK);
	expect(value(events[IOTALLY_TASK_WRITE_BIOS]), 5);
	expect(value(events[IOTALLY_TASK_WRITE_BYTES]), 5 * BLOCK);
	expect(value(events[IOTALLY_TASK_DISCARD_BIOS]), 3);
	expect(value(events[IOTALLY_TASK_DISCARD_BYTES]), 3 << 20);
	expect(value(events[IOTALLY_TASK_FLUSH_BIOS]), 2);
}

static void ioctls(void)
{
	int event = open_self(.disabled = 1);

	transfer(1, 0);
	expect(value(event), 0);
	expect(ioctl(event, PERF_EVENT_IOC_ENABLE, 0), 0);
	transfer(2, 0);
	expect(ioctl(event, PERF_EVENT_IOC_DISABLE, 0), 0);
	transfer(4, 0);
	expect(value(event), 2);
	expect(ioctl(event, PERF_EVENT_IOC_ENABLE, 0), 0);
	transfer(8, 0);
	expect(value(event), 10);
	expect(ioctl(event, PERF_EVENT_IOC_RESET, 0), 0);
	expect(value(event), 0);
	transfer(16, 0);
	expect(value(event), 16);
}

static void inherit(void)
{
	int alone = open_self(), family = open_self(.inherit = 1);

	transfer(1, 0);
	read_in_thread(2);
	read_in_child(4);
	expect(value(alone), 1);
	expect(value(family), 7);
}

static void enable_on_exec(void)
{
	int event = open_self(.disabled = 1, .inherit = 1, .enable_on_exec = 1);
	pid_t child = fork();

	if (!child) {
		transfer(1, 0);
		dup2(disk, STDIN_FILENO);
		execlp("dd", "dd", "of=/dev/null", "bs=4k", "count=6", "status=none", NULL);
		err(1, "dd");
	}
	reap(child);
	transfer(1, 0);
	expect(value(event), 6);
}

static void pinned_and_excluding(void)
{
	int pinned = open_self(.pinned = 1);
	int excluding = open_self(.exclude_kernel = 1, .exclude_hv = 1);
	int all = open_self(.pinned = 1, .inherit = 1, .exclude_kernel = 1, .exclude_hv = 1);

	transfer(3, 0);
	expect(value(pinned), 3);
	expect(value(excluding), 3);
	expect(value(all), 3);
}

static void group(void)
{
	int leader = open_self(.disabled = 1, .read_format = PERF_FORMAT_GROUP);
	uint64_t values[3];

	expect(value(open_on(0, -1, leader, .config = IOTALLY_TASK_WRITE_BIOS)), 0);
	transfer(1, 1);
	expect(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0), 0);
	transfer(2, 3);
	expect(read(leader, values, sizeof(values)), sizeof(values));
	expect(values[1], 2);
	expect(values[2], 3);
}

static void migration(void)
{
	int anywhere = open_self(), second_cpu = open_on(0, 1, -1);

	for (int i = 0; i < 10; i++) {
		read_on_cpu(0, 1);
		read_on_cpu(1, 2);
	}
	expect(value(anywhere), 30);
	expect(value(second_cpu), 20);
}

static void bad_attributes(void)
{
	expect(open_self(.config = IOTALLY_TASK_DISCARD_BYTES + 1), -EINVAL);
	expect(open_self(.config2 = 1), -EINVAL);
	expect(open_self(.config1 = 1 << 30), -ENODEV);
	expect(open_self(.sample_period = 1), -EOPNOTSUPP);
	expect(open_on(-1, 0, -1), -EINVAL);
}

static void strict_user(void)
{
	become_nobody(2);
	expect(open_self(), -EACCES);
	expect(open_self(.exclude_kernel = 1, .exclude_hv = 1), -EACCES);
}

static void lenient_user(void)
{
	int event;

	become_nobody(1);
	event = open_self();
	transfer(3, 0);
	expect(value(event), 3);
	expect(open_on(getppid(), -1, -1), -EACCES);
	expect(open_on(getppid(), -1, -1, .exclude_kernel = 1), -EACCES);
}

static void perfmon_user(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = {};
	int event;

	expect(prctl(PR_SET_KEEPCAPS, 1), 0);
	become_nobody(2);
	sets[CAP_TO_INDEX(CAP_PERFMON)].permitted = CAP_TO_MASK(CAP_PERFMON);
	sets[CAP_TO_INDEX(CAP_PERFMON)].effective = CAP_TO_MASK(CAP_PERFMON);
	expect(syscall(SYS_capset, &header, sets), 0);
	event = open_self(.exclude_kernel = 1);
	transfer(3, 0);
	expect(value(event), 3);
}

/* The right to count is checked once: a child of a process that gave it up still counts. */
static void fork_after_setuid(void)
{
	int event = open_self(.inherit = 1, .exclude_kernel = 1);

	become_nobody(2);
	read_in_child(3);
	expect(value(event), 3);
}

/* Keep an event open on the process $TARGET until a line arrives. */
static void hold(void)
{
	expect(value(open_on(atoi(getenv("TARGET") ?: "0"), -1, -1)), 0);
	expect(write(STDOUT_FILENO, "open\n", 5), 5);
	getchar();
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "each_event", each_event },
		{ "ioctls", ioctls },
		{ "inherit", inherit },
		{ "enable_on_exec", enable_on_exec },
		{ "pinned_and_excluding", pinned_and_excluding },
		{ "group", group },
		{ "migration", migration },
		{ "bad_attributes", bad_attributes },
		{ "strict_user", strict_user },
		{ "lenient_user", lenient_user },
		{ "perfmon_user", perfmon_user },
		{ "fork_after_setuid", fork_after_setuid },
		{ "hold", hold },
		{}
	};

	return run_cases(cases, argc, argv);
}
