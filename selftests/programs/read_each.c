// SPDX-License-Identifier: GPL-2.0
/*
 * Start one direct read of each DEVICE, print "submitted", and wait for them
 * all. A device may be named again: the reads do not touch, so they never merge.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BLOCK	4096
#define PLACES	128

static _Alignas(BLOCK) char buffer[BLOCK];

static void submit(aio_context_t context, const char *device, int place)
{
	int fd = open(device, O_RDONLY | O_DIRECT);
	struct iocb *request = &(struct iocb){
		.aio_lio_opcode = IOCB_CMD_PREAD,
		.aio_fildes = fd,
		.aio_buf = (uintptr_t)buffer,
		.aio_nbytes = BLOCK,
		.aio_offset = place * 2 * BLOCK,
	};

	if (fd < 0 || syscall(SYS_io_submit, context, 1, &request) != 1)
		err(1, "%s", device);
}

int main(int argc, char **argv)
{
	aio_context_t context = 0;
	struct io_event event;

	if (argc < 2)
		errx(2, "usage: read_each DEVICE...");
	if (syscall(SYS_io_setup, argc, &context))
		err(1, "io_setup");
	for (int i = 1; i < argc; i++)
		submit(context, argv[i], i % PLACES);
	puts("submitted");
	fflush(stdout);

	for (int i = 1; i < argc; i++) {
		if (syscall(SYS_io_getevents, context, 1, 1, &event, NULL) != 1)
			err(1, "io_getevents");
		if (event.res != BLOCK)
			errx(1, "read: %s", event.res < 0 ? strerror(-event.res) : "too short");
	}
	return 0;
}
