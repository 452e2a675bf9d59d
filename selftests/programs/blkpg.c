// SPDX-License-Identifier: GPL-2.0
/* Add or delete a partition without a table on the disk. Debian 13 has no addpart or delpart. */
#include <err.h>
#include <fcntl.h>
#include <linux/blkpg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

int main(int argc, char **argv)
{
	struct blkpg_partition partition = {};
	struct blkpg_ioctl_arg request = { .datalen = sizeof(partition), .data = &partition };
	int fd;

	if (argc == 6 && !strcmp(argv[1], "add")) {
		request.op = BLKPG_ADD_PARTITION;
		partition.start = atoll(argv[4]) * 512;
		partition.length = atoll(argv[5]) * 512;
	} else if (argc == 4 && !strcmp(argv[1], "delete")) {
		request.op = BLKPG_DEL_PARTITION;
	} else {
		errx(2, "usage: blkpg add DISK NUMBER START SECTORS, or blkpg delete DISK NUMBER");
	}
	partition.pno = atoi(argv[3]);
	fd = open(argv[2], O_RDONLY);
	if (fd < 0 || ioctl(fd, BLKPG, &request))
		err(1, "%s", argv[2]);
	return 0;
}
