/* SPDX-License-Identifier: GPL-2.0 */
/* Completed I/Os as an iolog of version 3, which fio replays. */
#ifndef IOTALLY_IOLOG_H
#define IOTALLY_IOLOG_H

#include <stdbool.h>

#include "trace/capture_names.h"
#include "trace/format.h"

/* It starts zeroed. */
struct iolog {
	/* The devices' names, each once. Those in /dev have the same names, with / for !. */
	const char **devices;
	size_t nr_devices, nr_actions;
	bool has_writes, has_discards;
	/* Private. */
	struct capture_names names;
	struct iolog_action *actions;
	size_t room;
};

/* Returns false, and leaves @io out, if no disk can have its name or its place. */
bool iolog_add(struct iolog *log, const struct completion *io);

/*
 * In the order of submission. A log that writes or discards names no disk that exists.
 * Returns the number of lines.
 */
size_t iolog_print(struct iolog *log, FILE *out);
void iolog_clear(struct iolog *log);

#endif /* IOTALLY_IOLOG_H */
