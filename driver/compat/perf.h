/* SPDX-License-Identifier: GPL-2.0 */
/* What the PMUs need, and kernels provide differently. */
#ifndef IOTALLY_COMPAT_PERF_H
#define IOTALLY_COMPAT_PERF_H

struct perf_event;
struct pmu;

int iotally_perf_allow_kernel(struct perf_event *event);
int iotally_perf_prepare_task(struct perf_event *event);
void iotally_perf_unregister(struct pmu *pmu);

#endif /* IOTALLY_COMPAT_PERF_H */
