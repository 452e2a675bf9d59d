// SPDX-License-Identifier: GPL-2.0
/*
 * Read from disks in each of the cgroups c0, c1 and so on, which stay.
 *
 *	cgroup_reads ROOT CGROUPS READS DEVICE...
 *
 * The last reads of a cgroup are each on another CPU.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK 4096

static _Alignas(BLOCK) char buffer[BLOCK];

static void join(const char *root, int number)
{
	char path[256];
	int fd;

	snprintf(path, sizeof(path), "%s/c%d", root, number);
	if (mkdir(path, 0755) && errno != EEXIST)
		err(1, "%s", path);
	snprintf(path, sizeof(path), "%s/c%d/cgroup.procs", root, number);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, "0", 1) != 1)
		err(1, "%s", path);
	close(fd);
}

static void move_on(int cpus)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((sched_getcpu() + 1) % cpus, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

static void read_each(const int *fds, int count)
{
	while (count--)
		if (pread(fds[count], buffer, BLOCK, 0) != BLOCK)
			err(1, "read");
}

int main(int argc, char **argv)
{
	int nr_disks = argc - 4, *fds = calloc(argc, sizeof(*fds));
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (nr_disks < 1 || !fds)
		errx(2, "usage: cgroup_reads ROOT CGROUPS READS DEVICE...");
	for (int i = 0; i < nr_disks; i++) {
		fds[i] = open(argv[4 + i], O_RDONLY | O_DIRECT);
		if (fds[i] < 0)
			err(1, "%s", argv[4 + i]);
	}
	for (int cgroup = 0; cgroup < atoi(argv[2]); cgroup++) {
		join(argv[1], cgroup);
		for (int left = atoi(argv[3]); left; left--) {
			if (left > 1 && left <= 2 * cpus)
				move_on(cpus);
			read_each(fds, nr_disks);
		}
	}
	return 0;
}
