/* SPDX-License-Identifier: GPL-2.0 */
/* The table of cgroups: a row for each, over all its disks. */
#ifndef IOTALLY_TOP_ROWS_H
#define IOTALLY_TOP_ROWS_H

#include "host/cgroup_name.h"
#include "top/cgroupfs.h"
#include "top/stack.h"
#include "view/columns.h"

enum row_column {
	ROW_IOS, ROW_READS, ROW_WRITES, ROW_MIB, ROW_READ_MIB, ROW_WRITE_MIB,
	ROW_MEAN, ROW_P50, ROW_P99, ROW_MAX, ROW_READ_P99, ROW_WRITE_P99,
	ROW_THROTTLED, ROW_SHARE, ROW_PRESSURE, ROW_ERRORS,
	NR_ROW_COLUMNS,
	/* Only for sorting. */
	ROW_NAME = NR_ROW_COLUMNS
};

/* These have no function to compute them: a row has their values. */
extern const struct column row_columns[NR_ROW_COLUMNS + 1];

/* The column of that name, or -1. */
int find_row_column(const char *name);

/**
 * struct choices - what the user wants to see
 * @selection: the devices and cgroups of the command line
 * @names_devices: the command line has devices, so idle ones are shown too
 * @disk: the one disk whose cgroups are shown, or NULL
 * @depth: deeper cgroups are folded into their ancestors; 0 for no limit
 * @sort: the order of rows
 * @paths: rows are called by their paths
 */
struct choices {
	struct iotally_selection *selection;
	bool names_devices;
	char *disk;
	unsigned int depth;
	enum row_column sort;
	bool paths;
};

/**
 * struct row - a cgroup, with its namesakes and any descendants that are folded into it
 * @path: from the root, or the name of a reserved row
 * @name: what @path says
 * @label: for the table, where no other row has the same. It is not escaped.
 * @disk: where it spent most time, or NULL
 * @on_other_disks: it did I/O on more disks than that
 * @is_folded: it has descendants' I/O
 * @is_removed: all of its cgroups are gone
 * @is_overflow: it is "(other)"
 * @values: NAN where absent
 */
struct row {
	char *path;
	struct cgroup_name name;
	char *label;
	const struct iotally_device *disk;
	bool on_other_disks, is_folded, is_removed, is_overflow;
	double values[NR_ROW_COLUMNS];
};

/**
 * struct rows - the cgroups that did I/O or waited for it
 * @items: sorted
 * @count: their number
 * @max_depth: that of the deepest, before folding
 */
struct rows {
	struct row *items;
	size_t count;
	unsigned int max_depth;
};

struct rows rows_build(const struct usage *usages, const struct choices *choices,
		       const struct pressures *pressures);
void rows_free(struct rows *rows);

#endif /* IOTALLY_TOP_ROWS_H */
