/* SPDX-License-Identifier: GPL-2.0 */
/* iotally trace -o and -f. Every failure is fatal. */
#ifndef IOTALLY_CAPTURE_H
#define IOTALLY_CAPTURE_H

#include "trace/capture_filter.h"
#include "trace/format.h"

struct capture_request {
	/* The file, or "-". */
	const char *path;
	struct capture_filter filter;
	/* Stop after this many I/Os have passed. */
	uint64_t limit;
	/* These are for capture_store(): --force, and the buffer of each CPU. */
	bool replace, may_shrink;
	size_t buffer_size;
};

/* Store I/Os until a signal. The filter's selection has the operands, which match in @snapshot. */
void capture_store(const struct capture_request *request, const struct iotally_snapshot *snapshot);

/* Print a stored capture in @format, or as an iolog for fio if that is NULL. */
void capture_print(const struct capture_request *request, const struct trace_format *format);

#endif /* IOTALLY_CAPTURE_H */
