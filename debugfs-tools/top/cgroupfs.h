/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel's cgroup v2 hierarchy says of a cgroup. */
#ifndef IOTALLY_TOP_CGROUPFS_H
#define IOTALLY_TOP_CGROUPFS_H

#include <iotally.h>

/* Readings of io.pressure, by path. It starts zeroed. */
struct pressures {
	void *tree;
};

/* Read it for the cgroups of @snapshot and their ancestors, and forget all others. */
void pressures_update(struct pressures *pressures, const struct iotally_snapshot *snapshot);

/*
 * The percentage of the time between the last two updates in which a task in or
 * below the cgroup waited for I/O, or NAN. @pressures may be NULL.
 */
double pressure_of(const struct pressures *pressures, const char *path);
void pressures_free(struct pressures *pressures);

/* How many cgroups below @path are charged to it for want of the io controller. */
unsigned long count_hidden_cgroups(const char *path);
bool cgroup_exists(const char *path);

#endif /* IOTALLY_TOP_CGROUPFS_H */
