/* SPDX-License-Identifier: GPL-2.0 */
/* From the bytes of a capture file to its I/Os, in the order of completion. It prints nothing. */
#ifndef IOTALLY_CAPTURE_READER_H
#define IOTALLY_CAPTURE_READER_H

#include "trace/capture_filter.h"
#include "trace/format.h"

struct capture_reader;

/* Gets each I/O that passes the filter, and each loss. An I/O's cgroup lasts as the reader does. */
struct capture_visitor {
	void (*completion)(void *context, const struct completion *io);
	void (*lost)(void *context, uint64_t count);
	void *context;
};

enum capture_verdict {
	CAPTURE_WHOLE,
	/* It lacks its end. All its whole records were read. */
	CAPTURE_CUT,
	/* What precedes the fault was read. */
	CAPTURE_FAULTY,
};

/* Both arguments must outlive it. */
struct capture_reader *capture_reader_new(const struct capture_filter *filter,
					  const struct capture_visitor *visitor);
void capture_reader_free(struct capture_reader *reader);

/* Take the file's next bytes, in pieces of any size. Returns false if more are of no use. */
bool capture_reader_feed(struct capture_reader *reader, const void *data, size_t size);

/* Pass on what is still held back for sorting. */
enum capture_verdict capture_reader_finish(struct capture_reader *reader);

/* After CAPTURE_FAULTY: the cause and the remedy, worded to follow the file's name. */
const char *capture_reader_fault(const struct capture_reader *reader);

/* The first of the filter's devices that the file has not named so far, or NULL. */
const char *capture_reader_missing_device(const struct capture_reader *reader);

#endif /* IOTALLY_CAPTURE_READER_H */
