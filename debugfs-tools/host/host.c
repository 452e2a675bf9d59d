// SPDX-License-Identifier: GPL-2.0
/* The host's files. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/host.h"
#include "util/message.h"

char *host_path(const char *format, ...)
{
	char *path, *rooted;
	va_list args;

	va_start(args, format);
	if (vasprintf(&path, format, args) < 0)
		allocated(NULL);
	va_end(args);
	rooted = format_text("%s%s", secure_getenv("IOTALLY_SYSROOT") ?: "", path);
	free(path);
	return rooted;
}

bool is_in_dev(const char *path)
{
	return !strncmp(path, "/dev/", strlen("/dev/"));
}
