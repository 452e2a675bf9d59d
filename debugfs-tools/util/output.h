/* SPDX-License-Identifier: GPL-2.0 */
/* Output to files that the user names, and into memory. */
#ifndef IOTALLY_OUTPUT_H
#define IOTALLY_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/*
 * Open @path, or standard output for "-", or die. A block device is refused, and
 * so is an existing file unless it may be replaced. The file keeps its content
 * until output_begin(), so that a failure before that loses nothing.
 */
FILE *output_open(const char *path, bool replace);
void output_begin(FILE *out);

/* Returns false, with a message, if any of the output was lost. */
bool output_close(FILE *out, const char *path);

/* A stream into memory. It must not move while it is open. Then @data is for free(). */
struct buffer {
	FILE *file;
	char *data;
	size_t size;
};

/* These return @file and @data, or die. */
FILE *buffer_open(struct buffer *buffer);
char *buffer_close(struct buffer *buffer);

#endif /* IOTALLY_OUTPUT_H */
