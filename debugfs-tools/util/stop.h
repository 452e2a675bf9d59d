/* SPDX-License-Identifier: GPL-2.0 */
/* SIGHUP, SIGINT and SIGTERM ask a command to finish, which no reader of its output can prevent. */
#ifndef IOTALLY_STOP_H
#define IOTALLY_STOP_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * From now on they are only noted. One that is ignored, as under nohup, stays so. But
 * @always_interrupt takes SIGINT even then, as it is in a script's background job.
 */
void stop_catch(bool always_interrupt);

/* Those that stop_catch() has caught. */
const sigset_t *stop_signals(void);

/* For a caller that has taken a blocked signal itself. Other signals are passed over. */
void stop_note(int signal);

/* Whether one has been noted. */
bool is_stopping(void);

/*
 * Write all of @data, or fail with errno set. After one of the signals, or while it is
 * blocked and pending, a reader that takes nothing for a second gives ETIMEDOUT.
 */
bool write_all(int fd, const void *data, size_t size);

/* Let stdout use write_all(). It is then fully buffered, and has no fileno(). */
void stop_guard_stdout(void);

#endif /* IOTALLY_STOP_H */
