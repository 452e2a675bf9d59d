// SPDX-License-Identifier: GPL-2.0
/*
 * How much does reading a file take from the disks? Run it twice to see the
 * page cache at work.
 *
 *	cc measure.c $(pkg-config --cflags --libs iotally) -o measure
 *	sudo ./measure FILE
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <iotally.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct iotally_counter *counter;
	uint64_t asked = 0, submitted;
	char buffer[4096];
	ssize_t size;
	int fd;

	if (argc != 2)
		errx(2, "usage: measure FILE");
	fd = open(argv[1], O_RDONLY);
	if (fd < 0)
		err(1, "%s", argv[1]);

	counter = iotally_counter_open_thread("read_bytes", NULL, 0);
	if (!counter)
		errx(1, "%s", iotally_error());

	while ((size = read(fd, buffer, sizeof(buffer))) > 0)
		asked += size;
	if (size < 0)
		err(1, "%s", argv[1]);

	if (iotally_counter_read(counter, &submitted))
		errx(1, "%s", iotally_error());
	iotally_counter_close(counter);

	printf("%" PRIu64 " bytes read, %" PRIu64 " of them from disks\n", asked, submitted);
	return 0;
}
