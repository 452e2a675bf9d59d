/* SPDX-License-Identifier: GPL-2.0 */
/* From the id of a cgroup in a trace event to its path. */
#ifndef IOTALLY_TRACE_CGROUPS_H
#define IOTALLY_TRACE_CGROUPS_H

#include <iotally.h>

/* It starts zeroed, but for @selection, which may be NULL. */
struct cgroup_paths {
	const struct iotally_selection *selection;
	/* Private. */
	void *known;
	size_t count;
	uint64_t snapshot_ns;
};

struct cgroup_path {
	uint64_t id;
	/* NULL if it cannot be found. */
	char *path;
	bool is_selected;
};

/* The cgroup of an I/O that completed at @time_ns. The result is valid until the next call. */
const struct cgroup_path *cgroup_paths_find(struct cgroup_paths *paths, uint64_t id, uint64_t time_ns);
void cgroup_paths_clear(struct cgroup_paths *paths);

#endif /* IOTALLY_TRACE_CGROUPS_H */
