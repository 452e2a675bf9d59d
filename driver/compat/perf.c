// SPDX-License-Identifier: GPL-2.0

#include <linux/capability.h>
#include <linux/perf_event.h>

#include "compat/features.h"
#include "compat/perf.h"

/* May the caller count what the kernel does, by perf's own rule? */
int iotally_perf_allow_kernel(struct perf_event *event)
{
#if !defined(IOTALLY_HAVE_PERF_ALLOW_KERNEL)
	/* perf_event_paranoid is out of a module's reach: assume the strict setting. */
	return perfmon_capable() ? 0 : -EACCES;
#elif defined(IOTALLY_HAVE_PERF_ALLOW_ATTR_ARG)
	return perf_allow_kernel(&event->attr);
#else
	return perf_allow_kernel();
#endif
}

/*
 * Where a task's perf context points to the PMU of its first event, it does so
 * until the task exits, perhaps long after this module is gone. See to it that
 * the first event is one of a built-in PMU.
 */
int iotally_perf_prepare_task(struct perf_event *event)
{
#ifdef IOTALLY_HAVE_PERF_CONTEXT_PMU
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *dummy;

	dummy = perf_event_create_kernel_counter(&attr, -1, event->hw.target, NULL, NULL);
	if (IS_ERR(dummy))
		return PTR_ERR(dummy);
	perf_event_release_kernel(dummy);
#endif
	return 0;
}

#ifdef IOTALLY_HAVE_PMU_CONTEXT_POINTERS
/* Some kernels have the __percpu on the wrong pointer. */
#define cpu_context(pmu, cpu)							\
	(*per_cpu_ptr((struct perf_cpu_pmu_context * __percpu __force *)	\
		      (pmu)->cpu_pmu_context, cpu))
#else
#define cpu_context(pmu, cpu)	per_cpu_ptr((pmu)->cpu_pmu_context, cpu)
#endif

/*
 * Where a PMU has multiplexing timers of its own, perf frees them even if they
 * are pending: after a failed add(), or a write to perf_event_mux_interval_ms.
 */
void iotally_perf_unregister(struct pmu *pmu)
{
#ifdef IOTALLY_HAVE_PMU_TIMERS
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&cpu_context(pmu, cpu)->hrtimer);
#endif
	perf_pmu_unregister(pmu);
}
