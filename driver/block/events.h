/* SPDX-License-Identifier: GPL-2.0 */
/* The module's trace events. docs/trace.md describes their fields. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM iotally

#if !defined(IOTALLY_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define IOTALLY_EVENTS_H

#include <linux/tracepoint.h>

#include "block/account.h"
#include "block/submitter.h"
#include "compat/cgroup.h"
#include "core/device.h"

TRACE_EVENT_FN(iotally_complete,
	TP_PROTO(const struct iotally_device *dev, const struct iotally_io *io),
	TP_ARGS(dev, io),

	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, sector)
		__field(s64, wait_ns)
		__field(s64, service_ns)
		__field(u32, bytes)
		__field(s32, queue)
		__field(s32, status)
		__array(char, op, 8)
		__array(char, device, DISK_NAME_LEN)
		__field(s32, pid)
		__field(s64, latency_ns)
		__field(u64, cgroup_id)
		__array(char, comm, 16)
	),

	TP_fast_assign(
		__entry->id = dev->id;
		__entry->sector = io->sector;
		__entry->wait_ns = io->wait;
		__entry->service_ns = io->service;
		__entry->bytes = io->bytes;
		__entry->queue = io->queue;
		__entry->status = io->status ? blk_status_to_errno(io->status) : 0;
		memcpy(__entry->op, iotally_op_names[io->op], sizeof(__entry->op));
		memcpy(__entry->device, dev->name, sizeof(__entry->device));
		__entry->pid = io->submitter.pid;
		__entry->latency_ns = io->latency;
		__entry->cgroup_id = iotally_cgroup_id(io->cgroup);
		memcpy(__entry->comm, io->submitter.comm, sizeof(__entry->comm));
	),

	TP_printk("device=%s id=%llu op=%s sector=%llu bytes=%u queue=%d status=%d wait_ns=%lld service_ns=%lld latency_ns=%lld cgroup_id=%llu pid=%d comm=%s",
		  __entry->device, __entry->id, __entry->op, __entry->sector, __entry->bytes,
		  __entry->queue, __entry->status, __entry->wait_ns, __entry->service_ns,
		  __entry->latency_ns, __entry->cgroup_id, __entry->pid, __entry->comm),

	iotally_tracing_begins, iotally_tracing_ends
);

TRACE_EVENT(iotally_submit,
	TP_PROTO(const struct iotally_device *dev, enum iotally_op op, unsigned int bytes,
		 bool top),
	TP_ARGS(dev, op, bytes, top),

	TP_STRUCT__entry(
		__field(u64, id)
		__field(u32, bytes)
		__field(u32, top)
		__array(char, op, 8)
		__array(char, device, DISK_NAME_LEN)
	),

	TP_fast_assign(
		__entry->id = dev->id;
		__entry->bytes = bytes;
		__entry->top = top;
		memcpy(__entry->op, iotally_op_names[op], sizeof(__entry->op));
		memcpy(__entry->device, dev->name, sizeof(__entry->device));
	),

	TP_printk("device=%s id=%llu op=%s bytes=%u top=%u", __entry->device, __entry->id,
		  __entry->op, __entry->bytes, __entry->top)
);

#endif /* IOTALLY_EVENTS_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH block
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
