// SPDX-License-Identifier: GPL-2.0
/* The signals that ask a command to finish, and writes that heed them. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/message.h"
#include "util/stop.h"

#define LOOK_MS		100
/* After a signal, a reader has this many looks to take something. */
#define PATIENCE	10

static const int stoppers[] = { SIGHUP, SIGINT, SIGTERM };
static volatile sig_atomic_t stopping;
static sigset_t caught;

void stop_note(int signal)
{
	for (size_t i = 0; i < ARRAY_SIZE(stoppers); i++)
		stopping |= signal == stoppers[i];
}

void stop_catch(bool always_interrupt)
{
	for (size_t i = 0; i < ARRAY_SIZE(stoppers); i++) {
		if (signal(stoppers[i], stop_note) == SIG_IGN && !(always_interrupt && stoppers[i] == SIGINT))
			signal(stoppers[i], SIG_IGN);
		else
			sigaddset(&caught, stoppers[i]);
	}
}

const sigset_t *stop_signals(void)
{
	return &caught;
}

bool is_stopping(void)
{
	return stopping;
}

static bool is_stop_pending(void)
{
	bool found = false;
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(stoppers); i++)
		found |= sigismember(&pending, stoppers[i]);
	return found;
}

/* An error or a hangup ends the wait too, and the write then tells which. */
static bool wait_for_room(int fd)
{
	/* It outlasts the call, so that a stuck stream delays the exit only once. */
	static int nr_looks;

	while (poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, LOOK_MS) <= 0) {
		if ((stopping || is_stop_pending()) && __atomic_add_fetch(&nr_looks, 1, __ATOMIC_RELAXED) >= PATIENCE) {
			errno = ETIMEDOUT;
			return false;
		}
	}
	__atomic_store_n(&nr_looks, 0, __ATOMIC_RELAXED);
	return true;
}

bool write_all(int fd, const void *data, size_t size)
{
	struct stat st;
	bool has_reader = !fstat(fd, &st) && !S_ISREG(st.st_mode);

	for (ssize_t done; size; data += done, size -= done) {
		if (has_reader && !wait_for_room(fd))
			return false;
		/* A pipe that has room takes this much without blocking. */
		done = TEMP_FAILURE_RETRY(write(fd, data, has_reader ? MIN(size, PIPE_BUF) : size));
		if (done < 0)
			return false;
	}
	return true;
}

static ssize_t write_stdout(void *cookie __maybe_unused, const char *data, size_t size)
{
	return write_all(STDOUT_FILENO, data, size) ? size : 0;
}

void stop_guard_stdout(void)
{
	static char batch[64 << 10];

	stdout = allocated(fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_stdout }));
	setvbuf(stdout, batch, _IOFBF, sizeof(batch));
}
