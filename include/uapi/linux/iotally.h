/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Constants of the snapshot and of the PMUs: see docs/snapshot.md and docs/perf.md. */
#ifndef _UAPI_LINUX_IOTALLY_H
#define _UAPI_LINUX_IOTALLY_H

#define IOTALLY_SNAPSHOT_VERSION	1

/* Latency bucket i is (2^((i-1)/8), 2^(i/8)] seconds. Both ends are open. */
#define IOTALLY_LATENCY_FIRST		(-176)
#define IOTALLY_LATENCY_LAST		57

/* Log2 bucket i is (2^(i-1), 2^i]. The first also holds 0; the last is open. */
#define IOTALLY_LOG2_FIRST		0
#define IOTALLY_LOG2_LAST		33

/*
 * In both PMUs, perf_event_attr.config is the event and config1 is the id of
 * a device, or 0 for the total. These are the events of iotally_task.
 */
enum iotally_task_event {
	IOTALLY_TASK_READ_BIOS		= 0,
	IOTALLY_TASK_WRITE_BIOS		= 1,
	IOTALLY_TASK_DISCARD_BIOS	= 2,
	IOTALLY_TASK_FLUSH_BIOS		= 3,
	IOTALLY_TASK_READ_BYTES		= 4,
	IOTALLY_TASK_WRITE_BYTES	= 5,
	IOTALLY_TASK_DISCARD_BYTES	= 6,
};

#endif /* _UAPI_LINUX_IOTALLY_H */
