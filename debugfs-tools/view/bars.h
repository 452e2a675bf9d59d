/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms as bars in the terminal. */
#ifndef IOTALLY_BARS_H
#define IOTALLY_BARS_H

#include <iotally.h>

struct series {
	const char *name;
	const struct iotally_histogram *histogram;
};

/*
 * Print one or two series that have the buckets of @field, side by side under
 * @title, or nothing if they are empty. @follows is as for table_print().
 */
void bars_print(const char *title, const struct iotally_field *field, const struct series *series,
		size_t nr_series, bool *follows);

#endif /* IOTALLY_BARS_H */
