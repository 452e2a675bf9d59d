/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The iotally_capture PMU, and the records that it writes into an AUX buffer:
 * see docs/capture.md. Records are little-endian on every machine, and their
 * sizes are multiples of 4.
 */
#ifndef _UAPI_LINUX_IOTALLY_CAPTURE_H
#define _UAPI_LINUX_IOTALLY_CAPTURE_H

#include <linux/types.h>

/* perf_event_attr.config. Both events need a CPU, and take no task. */
enum iotally_capture_event {
	/*
	 * While enabled, its AUX buffer gets what completes on its CPU. read() moves
	 * aux_head past all records so far, and adds one to the count.
	 */
	IOTALLY_CAPTURE_RING	= 0,
	/*
	 * I/Os are captured, on all CPUs, for as long as this one is open. config1
	 * points to config2 device ids, each a __u64, in ascending order. No ids
	 * means every disk.
	 */
	IOTALLY_CAPTURE_SWITCH	= 1,
};

#define IOTALLY_CAPTURE_MAX_IDS		65536

/* A record's first byte. */
#define IOTALLY_CAPTURE_DEVICE		0x01
#define IOTALLY_CAPTURE_IO		0x80
/* With IOTALLY_CAPTURE_IO: 0 to 3 for read, write, discard and flush. */
#define IOTALLY_CAPTURE_OP_MASK		0x03
/* With IOTALLY_CAPTURE_IO: a struct iotally_capture_halves with the upper halves follows. */
#define IOTALLY_CAPTURE_WIDE		0x04

/* 32 bits of five signed 64-bit values. A time is -1 if it is not known. */
struct iotally_capture_halves {
	__le32 device;
	__le32 cgroup;
	__le32 latency_ns;
	__le32 wait_ns;
	__le32 service_ns;
};

struct iotally_capture_io {
	__u8 type;
	__u8 error;		/* 0, or a positive errno */
	__le16 queue;		/* 0xffff for none */
	__le32 bytes;
	__le64 time_ns;		/* of its completion, in CLOCK_MONOTONIC */
	__le64 sector;
	/* Without IOTALLY_CAPTURE_WIDE, these are sign-extended. */
	struct iotally_capture_halves low;
} __attribute__((packed));

/* The start of every record but an I/O. */
struct iotally_capture_header {
	__u8 type;
	__u8 reserved;
	__le16 size;		/* of the whole record */
};

/* In each buffer it precedes the device's first I/O, and it may come again. */
struct iotally_capture_device {
	struct iotally_capture_header header;
	__le64 id;
	char name[32];
} __attribute__((packed));

#endif /* _UAPI_LINUX_IOTALLY_CAPTURE_H */
