// SPDX-License-Identifier: GPL-2.0
/* Read FILE into a page that must first be fetched from DISK. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	void *page;

	if (argc != 3)
		errx(2, "usage: read_into FILE DISK");
	page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, open(argv[2], O_RDONLY), 0);
	if (page == MAP_FAILED)
		err(1, "mapping %s", argv[2]);
	if (read(open(argv[1], O_RDONLY), page, 4096) <= 0)
		err(1, "reading %s", argv[1]);
	return 0;
}
