/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots from files. Every failure is fatal. */
#ifndef IOTALLY_INPUT_H
#define IOTALLY_INPUT_H

#include <iotally.h>

struct input {
	const char *name;
	int fd;
	struct iotally_reader *reader;
	uint64_t nr_snapshots;
};

/* The path "-" is standard input. */
void input_open(struct input *input, const char *path);

/* The next snapshot, or NULL at the end, with a warning if the file was cut short. */
struct iotally_snapshot *input_next(struct input *input);

/* The window up to @later, which is the snapshot that was read last. */
struct iotally_snapshot *input_window(const struct input *input,
				      const struct iotally_snapshot *earlier,
				      const struct iotally_snapshot *later);
void input_close(struct input *input);

/*
 * The last snapshot of the file @path, or the kernel's if that is NULL. Each
 * operand of @selection matches a device in it.
 */
struct iotally_snapshot *latest_snapshot(const char *path,
					 const struct iotally_selection *selection);

/* The same, as the window since the last reset. */
struct iotally_snapshot *latest_window(const char *path, const struct iotally_selection *selection);

#endif /* IOTALLY_INPUT_H */
