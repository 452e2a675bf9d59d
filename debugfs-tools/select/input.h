/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots from files and from the kernel. The path "-" is standard input. Every failure is fatal. */
#ifndef IOTALLY_INPUT_H
#define IOTALLY_INPUT_H

#include <iotally.h>

#include "util/schedule.h"

typedef void window_visitor(const struct iotally_snapshot *window, void *data);

/*
 * Whether a command's first operand, which may be NULL, is a file to read, rather than
 * a device or a file on one. This reads the start of a file.
 */
bool is_file_operand(const char *operand);

struct input {
	const char *name;
	int fd;
	struct iotally_reader *reader;
	uint64_t nr_snapshots;
};

void input_open(struct input *input, const char *path);
/* The next whole snapshot, or NULL at the end. Warns of one that is cut short. */
struct iotally_snapshot *input_next(struct input *input);
void input_close(struct input *input);

/*
 * The last snapshot of the file @path, or the kernel's if that is NULL. Each
 * operand of @selection matches a device in it.
 */
struct iotally_snapshot *latest_snapshot(const char *path,
					 const struct iotally_selection *selection);

/* The same, as the window since the last reset. */
struct iotally_snapshot *latest_window(const char *path, const struct iotally_selection *selection);

/* Pass each interval's window to @visit, or NULL while the module is not loaded. */
void schedule_watch(struct schedule *schedule, const struct iotally_selection *selection,
		    window_visitor *visit, void *data);

#endif /* IOTALLY_INPUT_H */
