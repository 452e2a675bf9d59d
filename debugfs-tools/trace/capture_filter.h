/* SPDX-License-Identifier: GPL-2.0 */
/* The filters of iotally trace, for the records of a capture. */
#ifndef IOTALLY_CAPTURE_FILTER_H
#define IOTALLY_CAPTURE_FILTER_H

#include <iotally.h>

#include "trace/capture_format.h"

/* All zero passes everything. */
struct capture_filter {
	/* A bit for each enum operation. */
	unsigned int operations;
	bool only_errors, only_slow;
	uint64_t slow_ns;
	/* For its cgroups. */
	const struct iotally_selection *selection;
	/* The operands. */
	char **devices;
	int nr_devices;
};

static inline bool capture_is_slower(int64_t ns, uint64_t than)
{
	return ns > 0 && (uint64_t)ns > than;
}

/* All but the device and the cgroup, which are judged once, by their names. */
static inline bool capture_passes(const struct capture_filter *filter,
				  const struct iotally_capture_io *io)
{
	if (filter->operations && !(filter->operations & 1U << (io->type & IOTALLY_CAPTURE_OP_MASK)))
		return false;
	if (filter->only_errors && !io->error)
		return false;
	/* An I/O whose latency is not known took at least its service time. */
	return !filter->only_slow || capture_is_slower(capture_value(io, latency_ns), filter->slow_ns) ||
	       capture_is_slower(capture_value(io, service_ns), filter->slow_ns);
}

#endif /* IOTALLY_CAPTURE_FILTER_H */
