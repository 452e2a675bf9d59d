/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Operands that are no names of devices: a file, a directory, or a tag such as UUID=.
 * A file is looked at once. From then on its mount point stands for it, and the mount
 * table says what is there, so that a file system that comes to hang stops no command.
 */
#ifndef IOTALLY_PLACES_H
#define IOTALLY_PLACES_H

#include <stdbool.h>

/* An iotally_finder. */
char *place_devices(const char *operand);

/*
 * The same, and for later calls of that too, but it also takes a file of the working
 * directory that has no slash in its name, and reads disks to find a tag that udev lacks.
 */
char *place_search(const char *operand);

/* Of an operand that place_devices() has found a file system for, or else NULL. */
const char *place_mount_point(const char *operand);

/* Whether @operand selects a device of the running kernel without being taken as a place. */
bool names_a_device(const char *operand);

/* For a command that must never hang: read no disk, and die if one of these files is slow. */
void places_never_wait(char **operands, int count);

#endif /* IOTALLY_PLACES_H */
