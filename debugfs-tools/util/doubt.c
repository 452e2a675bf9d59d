// SPDX-License-Identifier: GPL-2.0
/* Reasons why the figures may lack some of the I/O. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/doubt.h"
#include "util/message.h"

static char *doubts[8];

static __printf(2, 0) void note(bool aloud, const char *format, va_list args)
{
	size_t i = 0;
	char *text;

	text = allocated(vasprintf(&text, format, args) < 0 ? NULL : text);
	if (aloud)
		say("%s", text);
	while (doubt_at(i) && strcmp(doubts[i], text))
		i++;
	if (i < ARRAY_SIZE(doubts) && !doubts[i])
		doubts[i] = text;
	else
		free(text);
}

void doubt(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	note(false, format, args);
	va_end(args);
}

void say_doubt(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	note(true, format, args);
	va_end(args);
}

const char *doubt_at(size_t index)
{
	return index < ARRAY_SIZE(doubts) ? doubts[index] : NULL;
}
