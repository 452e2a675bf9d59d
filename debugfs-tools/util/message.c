// SPDX-License-Identifier: GPL-2.0
/* Messages and fatal errors. */
#include <iotally.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/escape.h"
#include "util/message.h"
#include "util/stop.h"

const char *usage_topic;

static __printf(1, 0) char *vformat(const char *format, va_list args)
{
	char *text;

	return allocated(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat(format, args);
	va_end(args);
	return text;
}

static __printf(1, 0) void vsay(const char *format, va_list args, const char *suffix)
{
	char *text = vformat(format, args), *safe = escape(text, ESCAPE_TERMINAL);
	char *line = format_text("iotally: %s%s\n", safe, suffix);

	fflush(stdout);
	/* While top has the screen, stderr is a buffer in memory. */
	if (fileno(stderr) < 0)
		fputs(line, stderr);
	else
		write_all(STDERR_FILENO, line, strlen(line));
	free(line);
	free(safe);
	free(text);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args, "");
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args, "");
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *format, ...)
{
	char remedy[64] = ": see 'iotally --help'";
	va_list args;

	if (usage_topic)
		snprintf(remedy, sizeof(remedy), ": see 'iotally %s --help'", usage_topic);
	va_start(args, format);
	vsay(format, args, remedy);
	va_end(args);
	exit(EXIT_USAGE);
}

int check(int result)
{
	if (result < 0)
		die("%s", iotally_error());
	return result;
}

void *must(void *result)
{
	check(result ? 0 : -1);
	return result;
}

void *allocated(void *memory)
{
	if (memory)
		return memory;
	fputs("iotally: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

int finish_output(int status)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %m");
	return status;
}
