/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots from files. The path "-" is standard input. Every failure is fatal. */
#ifndef IOTALLY_INPUT_H
#define IOTALLY_INPUT_H

#include <iotally.h>

typedef void window_visitor(const struct iotally_snapshot *window, void *data);

/* Whether a command's first operand, which may be NULL, means a file rather than a device. */
bool is_file_operand(const char *operand);

/*
 * Pass each interval of the file to @visit, unless that is NULL, and return their
 * sum. A lone snapshot is one interval, since its last reset. Each operand of
 * @selection matches a device in the sum.
 */
struct iotally_snapshot *replay(const char *path, const struct iotally_selection *selection,
				window_visitor *visit, void *data);

/*
 * The last snapshot of the file @path, or the kernel's if that is NULL. Each
 * operand of @selection matches a device in it.
 */
struct iotally_snapshot *latest_snapshot(const char *path,
					 const struct iotally_selection *selection);

/* The same, as the window since the last reset. */
struct iotally_snapshot *latest_window(const char *path, const struct iotally_selection *selection);

#endif /* IOTALLY_INPUT_H */
