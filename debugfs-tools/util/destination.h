/* SPDX-License-Identifier: GPL-2.0 */
/* What is at the name that the user gave for an output. */
#ifndef IOTALLY_DESTINATION_H
#define IOTALLY_DESTINATION_H

/*
 * Open what is written to and not replaced: standard output for "-", a pipe, a terminal,
 * or a file that is one of the standard streams. For a new name or any other regular file
 * it returns -1. A block device is fatal, as is any failure.
 */
int destination_open_stream(const char *path);

/*
 * Measurements cannot be made again. If the regular file @path holds some, or cannot be
 * shown not to, this returns an allocated refusal that names --force. Or else NULL.
 */
char *destination_objection(const char *path);

#endif /* IOTALLY_DESTINATION_H */
