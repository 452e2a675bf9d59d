// SPDX-License-Identifier: GPL-2.0
/* Group a clock with an iotally event, close the latter, run COMMAND, and use the clock. */
#include <err.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_event(unsigned int type, int leader)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = type };
	int fd = syscall(SYS_perf_event_open, &attr, -1, 0, leader, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "opening an event of type %u", type);
	return fd;
}

int main(int argc, char **argv)
{
	FILE *file = fopen("/sys/bus/event_source/devices/iotally/type", "r");
	int ours, clocks[2], status, i;
	unsigned int type;
	uint64_t count;
	pid_t pid;

	if (argc < 2 || !file || fscanf(file, "%u", &type) != 1)
		errx(2, "usage: sibling COMMAND..., with iotally loaded");
	fclose(file);

	ours = open_event(type, -1);
	clocks[0] = open_event(PERF_TYPE_SOFTWARE, ours);
	close(ours);
	clocks[1] = open_event(PERF_TYPE_SOFTWARE, -1);
	close(open_event(type, clocks[1]));

	if (posix_spawnp(&pid, argv[1], NULL, NULL, argv + 1, NULL) ||
	    waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s failed", argv[1]);
	for (i = 0; i < 2; i++)
		if (ioctl(clocks[i], PERF_EVENT_IOC_DISABLE, 0) ||
		    ioctl(clocks[i], PERF_EVENT_IOC_ENABLE, 0) ||
		    read(clocks[i], &count, sizeof(count)) != sizeof(count) || close(clocks[i]))
			err(1, "using the clock");
	puts("survived");
	return 0;
}
