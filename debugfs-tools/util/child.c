// SPDX-License-Identifier: GPL-2.0
/* Running the user's command. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/child.h"
#include "util/message.h"
#include "util/schedule.h"

#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127
#define EXIT_SIGNALLED		128

static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };

static void block_signals(struct child *child, sigset_t *original)
{
	sigset_t blocked;

	sigemptyset(&child->signals);
	sigaddset(&child->signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		sigaddset(&child->signals, forwarded[i]);
	/* A failed write of ours must not leave the command an orphan. */
	blocked = child->signals;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, original);
}

bool child_start(struct child *child, char **argv)
{
	/* If SIGCHLD stayed ignored, there would be no status to wait for. */
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	int report[2], error = 0;
	sigset_t original;

	block_signals(child, &original);
	child->pid = pipe2(report, O_CLOEXEC) ? -1 : fork();
	if (child->pid < 0)
		die("cannot start %s: %m", argv[0]);
	if (!child->pid) {
		signal(SIGCHLD, on_child);
		sigprocmask(SIG_SETMASK, &original, NULL);
		execvp(argv[0], argv);
		error = errno;
		_exit(write(report[1], &error, sizeof(error)) > 0 && error == ENOENT ?
		      EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}

	close(report[1]);
	if (TEMP_FAILURE_RETRY(read(report[0], &error, sizeof(error))) > 0) {
		say("cannot run %s: %s", argv[0], strerror(error));
		child_wait(child, FOREVER);
	}
	close(report[0]);
	return !error;
}

/* A terminal sends ^C and ^\ to the whole process group, and once is enough. */
static bool has_received(const struct child *child, const siginfo_t *info)
{
	return (info->si_signo == SIGINT || info->si_signo == SIGQUIT) &&
	       info->si_code == SI_KERNEL && getpgid(child->pid) == getpgrp();
}

bool child_wait(struct child *child, uint64_t deadline_ns)
{
	siginfo_t info;
	int status;

	while (wait_for_signal(&child->signals, &info, deadline_ns)) {
		if (info.si_signo != SIGCHLD) {
			if (!has_received(child, &info))
				kill(child->pid, info.si_signo);
		} else if (waitpid(child->pid, &status, WNOHANG) == child->pid) {
			child->status = WIFEXITED(status) ? WEXITSTATUS(status) :
					EXIT_SIGNALLED + WTERMSIG(status);
			return true;
		}
	}
	return false;
}

int child_exit_status(const struct child *child, bool we_failed)
{
	return child->status ?: we_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
