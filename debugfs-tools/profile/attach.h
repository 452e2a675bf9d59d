/* SPDX-License-Identifier: GPL-2.0 */
/* A process that was running before the profile began. Every failure is fatal. */
#ifndef IOTALLY_ATTACH_H
#define IOTALLY_ATTACH_H

#include <stdbool.h>
#include <sys/types.h>

/* A descriptor for attach_has_ended(). */
int attach_open(pid_t pid);
bool attach_has_ended(int fd);

/* Tell processes.c what the records since the process's start would have. */
void attach_describe(pid_t pid);

#endif /* IOTALLY_ATTACH_H */
