/* SPDX-License-Identifier: GPL-2.0 */
/* The "iotally_task" PMU. */
#ifndef IOTALLY_BLOCK_TASK_PMU_H
#define IOTALLY_BLOCK_TASK_PMU_H

struct bio;

/* With preemption off, in the task that submits @bio. */
void iotally_task_bio_may_be_held(struct bio *bio);

int iotally_task_pmu_init(void);
void iotally_task_pmu_exit(void);

#endif /* IOTALLY_BLOCK_TASK_PMU_H */
