/* SPDX-License-Identifier: GPL-2.0 */
/* From a sample's registers and copy of the stack to a call chain, by DWARF's frame tables. */
#ifndef IOTALLY_UNWIND_H
#define IOTALLY_UNWIND_H

#include "profile/processes.h"

#define MAX_DEPTH	256

/* Die unless this architecture's registers are known. */
void unwind_check_architecture(void);

/* Ask for the registers and @stack_bytes of the stack. */
void unwind_request(struct perf_event_attr *attr, uint32_t stack_bytes);

/*
 * @words is the end of a sample, from PERF_SAMPLE_REGS_USER on. Fills @chain
 * from the innermost call, and returns its depth, which is at least 1.
 */
size_t unwind(struct process *process, const uint64_t *words, struct site *chain[MAX_DEPTH]);

#endif /* IOTALLY_UNWIND_H */
