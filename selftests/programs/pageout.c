// SPDX-License-Identifier: GPL-2.0
/* Dirty COUNT times 4 KiB of anonymous memory, and have it swapped out. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
	size_t size = argc == 2 ? strtoul(argv[1], NULL, 10) * 4096 : 0;
	char *memory;

	if (!size)
		errx(2, "usage: pageout COUNT");
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	memset(memory, 1, size);
	if (madvise(memory, size, MADV_PAGEOUT))
		err(1, "madvise");
	return 0;
}
