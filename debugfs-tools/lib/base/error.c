// SPDX-License-Identifier: GPL-2.0
/* The text of each thread's last failure. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/base.h"

static __thread char message[1024];

const char *iotally_error(void)
{
	return message;
}

int iot_fail(int error, const char *format, ...)
{
	/* An argument may be the previous message. */
	char text[sizeof(message)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(message, text, strlen(text) + 1);
	errno = error;
	return -1;
}

int iot_no_memory(void)
{
	return iot_fail(ENOMEM, "out of memory");
}
