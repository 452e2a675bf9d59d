// SPDX-License-Identifier: GPL-2.0
/*
 * Try to open the module's files and its PMU, while only loads happen that
 * fail. Fails if one opens, and ends once each was there and refused often.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEBUGFS	"/sys/kernel/debug/iotally/"
#define ENOUGH	20

static bool file_refuses(const char *path, int flags)
{
	if (access(path, F_OK))
		return false;
	if (open(path, flags) >= 0)
		errx(1, "%s opened", path);
	return true;
}

static bool pmu_refuses(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	FILE *file = fopen("/sys/bus/event_source/devices/iotally/type", "r");
	bool found;

	if (!file)
		return false;
	found = fscanf(file, "%u", &attr.type) == 1;
	fclose(file);
	if (found && syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) >= 0)
		errx(1, "an event opened");
	return found;
}

int main(void)
{
	int rounds = 0;

	while (rounds < ENOUGH)
		rounds += pmu_refuses() + file_refuses(DEBUGFS "snapshot", O_RDONLY) +
			  file_refuses(DEBUGFS "control", O_WRONLY) +
			  file_refuses(DEBUGFS "devices/vda/stats", O_RDONLY) == 4;
	return 0;
}
