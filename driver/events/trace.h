/* SPDX-License-Identifier: GPL-2.0 */
/* The module's trace events. docs/trace.md describes their fields. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM iotally

#if !defined(IOTALLY_EVENTS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IOTALLY_EVENTS_TRACE_H

#include <linux/tracepoint.h>

#include "compat/cgroup.h"
#include "events/event.h"

TRACE_EVENT_FN(iotally_complete,
	TP_PROTO(const struct iotally_device *dev, const struct iotally_event *event,
		 const struct iotally_submitter *submitter),
	TP_ARGS(dev, event, submitter),

	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, sector)
		__field(s64, wait_ns)
		__field(s64, service_ns)
		__field(u32, bytes)
		__field(s32, queue)
		__field(s32, status)
		__array(char, op, 8)
		__array(char, device, IOTALLY_EVENT_NAME_LEN)
		__field(s32, pid)
		__field(s64, latency_ns)
		__field(u64, cgroup_id)
		__array(char, comm, 16)
	),

	TP_fast_assign(
		__entry->id = dev->id;
		__entry->sector = event->sector;
		__entry->wait_ns = event->wait;
		__entry->service_ns = event->service;
		__entry->bytes = event->bytes;
		__entry->queue = event->queue;
		__entry->status = event->error;
		memcpy(__entry->op, iotally_op_names[event->op], sizeof(__entry->op));
		memcpy(__entry->device, dev->name, sizeof(__entry->device));
		__entry->pid = submitter->pid;
		__entry->latency_ns = event->latency;
		__entry->cgroup_id = iotally_cgroup_id(event->cgroup);
		memcpy(__entry->comm, submitter->comm, sizeof(__entry->comm));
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
		__array(char, device, IOTALLY_EVENT_NAME_LEN)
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

#endif /* IOTALLY_EVENTS_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH events
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
