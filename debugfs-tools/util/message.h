/* SPDX-License-Identifier: GPL-2.0 */
/* Messages and fatal errors. Each is one line on stderr, escaped for a terminal. */
#ifndef IOTALLY_MESSAGE_H
#define IOTALLY_MESSAGE_H

#include "util/macros.h"

#define EXIT_USAGE		2

/* The subcommand whose --help die_usage() points to, or NULL. */
extern const char *usage_topic;

__printf(1, 2) void say(const char *format, ...);
__printf(1, 2) __noreturn void die(const char *format, ...);
/* Points to --help, and exits with EXIT_USAGE. */
__printf(1, 2) __noreturn void die_usage(const char *format, ...);

/* Pass on the result of a call to libiotally, or die of its error. */
int check(int result);
void *must(void *result);

/* Pass on the result of any other allocation, or die. */
void *allocated(void *memory);

/* An allocated string. */
__printf(1, 2) char *format_text(const char *format, ...);

/* Flush stdout and return @status, or die if any of the output was lost. */
int finish_output(int status);

#endif /* IOTALLY_MESSAGE_H */
