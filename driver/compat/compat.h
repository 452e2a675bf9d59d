/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between kernels and architectures. */
#ifndef IOTALLY_COMPAT_H
#define IOTALLY_COMPAT_H

#include <linux/blk-mq.h>
#include <linux/device.h>
#include <linux/timex.h>

#include "compat/features.h"

#ifdef IOTALLY_HAVE_CLASS_INTERFACE_ARG
#define IOTALLY_CLASS_CALLBACK(name, dev) name(struct device *dev, struct class_interface *unused)
#else
#define IOTALLY_CLASS_CALLBACK(name, dev) name(struct device *dev)
#endif

/* A disk that will never be added, or an ERR_PTR(). */
static inline struct gendisk *iotally_alloc_blank_disk(void)
{
#ifdef IOTALLY_HAVE_DISK_LIMITS_ARG
	struct queue_limits limits = { };

	return blk_alloc_disk(&limits, NUMA_NO_NODE);
#else
	return blk_alloc_disk(NUMA_NO_NODE) ?: ERR_PTR(-ENOMEM);
#endif
}

/* When the request was created, or 0 if the block layer did not record it. */
static __always_inline u64 iotally_rq_created(const struct request *rq)
{
#ifdef IOTALLY_HAVE_PASSTHROUGH_STATS
	/* The flush machinery stamps its own request. Others keep an old value. */
	if (!(rq->rq_flags & RQF_IO_STAT) &&
	    !(req_op(rq) == REQ_OP_FLUSH && rq->rq_flags & RQF_FLUSH_SEQ))
		return 0;
#endif
	return rq->start_time_ns;
}

/* A counter that is cheap to read, its rate, and whether it keeps that. */
#if defined(CONFIG_X86)
#define iotally_cycles()	rdtsc()
#define iotally_cycles_khz()	tsc_khz
#define iotally_cycles_steady()	(!check_tsc_unstable())
#elif defined(CONFIG_ARM64)
#define iotally_cycles()	get_cycles()
#define iotally_cycles_khz()	(arch_timer_get_cntfrq() / 1000)
#define iotally_cycles_steady()	true
#else
#define iotally_cycles()	0ULL
#define iotally_cycles_khz()	0
#define iotally_cycles_steady()	false
#endif

/* Around the body of a probe, which needs preemption off. Older kernels call it so. */
#ifdef IOTALLY_HAVE_ATOMIC_PROBES
#define iotally_probe_enter()	lockdep_assert_preemption_disabled()
#define iotally_probe_exit()	do { } while (0)
#else
#define iotally_probe_enter()	rcu_read_lock_sched()
#define iotally_probe_exit()	rcu_read_unlock_sched()
#endif

struct iotally_disk;
struct perf_event;
struct pmu;

int iotally_perf_allow_kernel(struct perf_event *event);
int iotally_perf_prepare_task(struct perf_event *event);
void iotally_perf_unregister(struct pmu *pmu);

/* Where disks can do page I/O without a bio, notice when they do. Under iotally_block_lock. */
#ifdef IOTALLY_HAVE_RW_PAGE
void iotally_rw_page_watch(struct iotally_disk *disk);
void iotally_rw_page_unwatch(struct iotally_disk *disk);
#else
static inline void iotally_rw_page_watch(struct iotally_disk *disk) { }
static inline void iotally_rw_page_unwatch(struct iotally_disk *disk) { }
#endif

#endif /* IOTALLY_COMPAT_H */
