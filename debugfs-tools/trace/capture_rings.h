/* SPDX-License-Identifier: GPL-2.0 */
/* The events of the iotally_capture PMU, and their AUX buffers. Every failure is fatal. */
#ifndef IOTALLY_CAPTURE_RINGS_H
#define IOTALLY_CAPTURE_RINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct capture_rings;

/* Takes the whole records at the start of @data, and returns their size. */
typedef size_t capture_consumer(void *context, const char *data, size_t size);

/* Give each CPU a buffer of @size bytes, a power of two. @may_shrink lets that yield to many CPUs. */
struct capture_rings *capture_rings_open(size_t size, bool may_shrink, capture_consumer *consume,
					 void *context);
void capture_rings_close(struct capture_rings *rings);

/* From start to stop, each I/O of the @count devices, or of all if there are none, is captured or lost. */
void capture_rings_start(struct capture_rings *rings, const uint64_t *ids, size_t count);
void capture_rings_stop(struct capture_rings *rings);

/* Sleep until a buffer is a quarter full, a signal arrives or the time is up. */
void capture_rings_wait(struct capture_rings *rings, int milliseconds);

/*
 * Pass on all that completed before this call, one CPU after another, and follow
 * CPUs that come and go. Returns how many I/Os were lost since the last call.
 */
uint64_t capture_rings_drain(struct capture_rings *rings);

#endif /* IOTALLY_CAPTURE_RINGS_H */
