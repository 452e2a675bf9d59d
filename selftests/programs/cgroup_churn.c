// SPDX-License-Identifier: GPL-2.0
/*
 * cgroup_churn PARENT PREFIX COUNT keep|remove DEVICE...
 *
 * Make COUNT cgroups under PARENT, one after the other, and from within each read
 * one block of each DEVICE. Then keep or remove the cgroup.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DEVICES 16

static void enter(const char *cgroup)
{
	char path[PATH_MAX + 16];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, "0", 1) != 1 || close(fd))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	static char block[4096] __attribute__((aligned(4096)));
	int fds[MAX_DEVICES], nr_devices = argc - 5, i, n;
	char path[PATH_MAX], previous[PATH_MAX] = "";

	if (nr_devices < 1 || nr_devices > MAX_DEVICES)
		errx(2, "usage: cgroup_churn PARENT PREFIX COUNT keep|remove DEVICE...");
	for (i = 0; i < nr_devices; i++) {
		fds[i] = open(argv[5 + i], O_RDONLY | O_DIRECT);
		if (fds[i] < 0)
			err(1, "%s", argv[5 + i]);
	}
	for (n = 0; n <= atoi(argv[3]); n++) {
		snprintf(path, sizeof(path), "%s/%s%d", argv[1], argv[2], n);
		if (n == atoi(argv[3]))
			snprintf(path, sizeof(path), "/sys/fs/cgroup");
		else if (mkdir(path, 0755))
			err(1, "%s", path);
		enter(path);
		if (n && !strcmp(argv[4], "remove") && rmdir(previous))
			err(1, "%s", previous);
		for (i = 0; n < atoi(argv[3]) && i < nr_devices; i++)
			if (pread(fds[i], block, sizeof(block), 0) != sizeof(block))
				err(1, "%s", argv[5 + i]);
		memcpy(previous, path, sizeof(path));
	}
	return 0;
}
