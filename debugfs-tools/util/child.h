/* SPDX-License-Identifier: GPL-2.0 */
/* Running the user's command, which must not notice that it is being measured. */
#ifndef IOTALLY_CHILD_H
#define IOTALLY_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct child {
	pid_t pid;
	/* What is waited for: SIGCHLD and the signals to forward. */
	sigset_t signals;
	/* Once it has ended, as a shell gives it: 128 plus the signal, if one killed it. */
	int status;
};

/* Returns false, with a message and the status 126 or 127, if it cannot be run. */
bool child_start(struct child *child, char **argv);

/* Forward signals until it ends, which gives true, or until the deadline. */
bool child_wait(struct child *child, uint64_t deadline_ns);

/* What to exit with: the command's own failure goes before ours. */
int child_exit_status(const struct child *child, bool we_failed);

#endif /* IOTALLY_CHILD_H */
