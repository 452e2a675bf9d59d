/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of a disk. docs/counters.md says exactly what each one counts. */
#ifndef IOTALLY_BLOCK_TABLE_H
#define IOTALLY_BLOCK_TABLE_H

#include <linux/iotally.h>

/* Runs of rows follow the order of these enums. */
enum iotally_op {
	IOTALLY_READ,
	IOTALLY_WRITE,
	IOTALLY_DISCARD,
	IOTALLY_FLUSH,
	IOTALLY_NR_OPS,
	IOTALLY_NOT_IO = IOTALLY_NR_OPS
};

enum iotally_context {
	IOTALLY_HARDIRQ,
	IOTALLY_SOFTIRQ,
	IOTALLY_TASK,
	IOTALLY_POLLED,
};

#define BLOCK_DATA_OPS(X, kind, name, unit, help, ...)					\
	X(DEVICE, kind, read_##name, unit, "Reads: " help, ##__VA_ARGS__)		\
	X(DEVICE, kind, write_##name, unit, "Writes: " help, ##__VA_ARGS__)		\
	X(DEVICE, kind, discard_##name, unit, "Discards: " help, ##__VA_ARGS__)

#define BLOCK_OPS(X, kind, name, unit, help)						\
	BLOCK_DATA_OPS(X, kind, name, unit, help)					\
	X(DEVICE, kind, flush_##name, unit, "Flushes: " help)

/* A status is known by its errno, because kernels number the statuses differently. */
#define BLOCK_STATUSES(S, X)								\
	S(X, notsupp, EOPNOTSUPP, "Operation not supported")				\
	S(X, timeout, ETIMEDOUT, "Timeout")						\
	S(X, nospc, ENOSPC, "No space")							\
	S(X, transport, ENOLINK, "Transport error")					\
	S(X, target, EREMOTEIO, "Target error")						\
	S(X, reservation, EBADE, "Reservation conflict")				\
	S(X, medium, ENODATA, "Medium error")						\
	S(X, protection, EILSEQ, "Protection error")					\
	S(X, resource, ENOMEM, "Out of resources")					\
	S(X, ioerr, EIO, "I/O error")							\
	S(X, again, EAGAIN, "Would block")						\
	S(X, offline, ENODEV, "Device offline")						\
	S(X, other, 0, "Any other")

#define BLOCK_STATUS_ROW(X, name, errno, help)						\
	X(DEVICE, COUNTER, errors_##name, COUNT, "Errors with the status: " help, IOTALLY_NO_EVENT)

/* A row's position in its scope is its event number, so new rows go last. */
#define BLOCK_ROWS(X)									\
	BLOCK_OPS(X, COUNTER, ios, COUNT, "completed, failures included")		\
	BLOCK_DATA_OPS(X, COUNTER, bytes, BYTES, "bytes completed, failures included")	\
	BLOCK_OPS(X, COUNTER, errors, COUNT, "completed with an error")			\
	BLOCK_OPS(X, LATENCY, service_ns, NS, "time from issue to completion")		\
	BLOCK_OPS(X, LATENCY, wait_ns, NS, "time from creation to issue")		\
	BLOCK_DATA_OPS(X, LOG2, size_bytes, BYTES, "size", IOTALLY_NO_EVENT)		\
	X(DEVICE, COUNTER, service_untimed, COUNT, "I/Os missing from the service times") \
	X(DEVICE, COUNTER, wait_untimed, COUNT, "I/Os missing from the wait times")	\
	X(DEVICE, COUNTER, bios_untracked, COUNT, "Bios that found the tracking table full") \
	X(DEVICE, COUNTER, merges, COUNT, "Bios that joined another's request")		\
	X(DEVICE, COUNTER, requeues, COUNT, "Requests handed back by the driver")	\
	X(DEVICE, COUNTER, completed_hardirq, COUNT, "I/Os completed in a hard interrupt") \
	X(DEVICE, COUNTER, completed_softirq, COUNT, "I/Os completed in a soft interrupt") \
	X(DEVICE, COUNTER, completed_task, COUNT, "I/Os completed by a task")		\
	X(DEVICE, COUNTER, completed_polled, COUNT, "I/Os completed by polling")	\
	X(DEVICE, COUNTER, completed_remote, COUNT, "I/Os completed away from their CPU") \
	X(DEVICE, COUNTER, interrupts, COUNT, "Interrupts of the disk's controller",	\
	  IOTALLY_NO_TOTAL)								\
	X(DEVICE, GAUGE, in_flight, COUNT, "I/Os issued and not yet complete")		\
	X(DEVICE, GAUGE, oldest_in_flight_ns, NS, "Age of the oldest I/O in flight")	\
	X(DEVICE, COUNTER, busy_ns, NS, "Time with at least one I/O in flight",		\
	  IOTALLY_NO_EVENT)								\
	BLOCK_STATUSES(BLOCK_STATUS_ROW, X)						\
	X(QUEUE, COUNTER, ios, COUNT, "I/Os completed", IOTALLY_NO_EVENT)		\
	X(QUEUE, COUNTER, bytes, BYTES, "Bytes completed", IOTALLY_NO_EVENT)		\
	X(QUEUE, COUNTER, service_ns, NS, "Sum of service times", IOTALLY_NO_EVENT)	\
	X(QUEUE, COUNTER, untimed, COUNT, "I/Os missing from that sum", IOTALLY_NO_EVENT) \
	X(QUEUE, GAUGE, in_flight, COUNT, "I/Os issued and not yet complete")

IOTALLY_SOURCE(block, BLOCK_ROWS);

/* The index of a field's word. */
#define BLOCK_WORD(name)	__iotally_index((struct block_stats *)NULL, device, name)
#define BLOCK_QUEUE_WORD(name)	__iotally_index((struct block_stats *)NULL, queue, name)

#endif /* IOTALLY_BLOCK_TABLE_H */
