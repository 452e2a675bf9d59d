/* SPDX-License-Identifier: GPL-2.0 */
/* Output into memory, and from there into the file of a report. */
#ifndef IOTALLY_OUTPUT_H
#define IOTALLY_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* A stream into memory. It must not move while it is open. Then @data is for free(). */
struct buffer {
	FILE *file;
	char *data;
	size_t size;
};

/* These return @file and @data, or die. */
FILE *buffer_open(struct buffer *buffer);
char *buffer_close(struct buffer *buffer);

/* A report, a picture or a profile. Nothing changes at its name until it is whole. */
struct output {
	const char *path;
	bool force;
	/* Of a stream, or -1 if a file is to be replaced. */
	int fd;
	struct buffer content;
};

#define FORCE_OPTION(key)	{ key, "force", NULL, "Replace even a recording, a capture or part of a history" }

/*
 * Die unless @path can take the output. "-" is standard output, and NULL standard error.
 * It takes @force to replace a file that holds measurements.
 */
void output_open(struct output *output, const char *path, bool force);

/* Where to print it. Without this call, output_close() writes nothing. */
FILE *output_begin(struct output *output);

/* Returns false, with a message, unless all of it has reached its stream or its disk. */
bool output_close(struct output *output);

/* Whether @fd will take @size bytes, as far as that can be known without writing them. Sets errno. */
bool output_has_room(int fd, size_t size);

#endif /* IOTALLY_OUTPUT_H */
