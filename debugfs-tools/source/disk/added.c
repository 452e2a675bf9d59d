// SPDX-License-Identifier: GPL-2.0
/*
 * The time that a layer of a stack adds: its mean latency, less what the same I/Os spent on
 * the disks below it. Those may be busy with other cgroups' I/O of quite another size, so
 * each cgroup is compared with itself.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/disk.h"
#include "source/disk/columns.h"
#include "util/message.h"

/* With more I/Os than this below for each one above, they were split or mirrored. */
#define MIN_FAN_OUT	1.25

struct latencies {
	struct iotally_histogram *above, *below;
};

static void add_latency(const struct latencies *latencies, const struct iotally_device *upper,
			const struct iotally_device *disk, struct scope scope, enum operation op)
{
	add_buckets(disk == upper ? latencies->above : latencies->below, disk, scope,
		    operation_field_in(disk, scope, op, DISK_LATENCY));
}

/* An I/O that becomes n ends with the slowest, which is expected at the quantile n / (n + 1). */
static double time_below(const struct latencies *latencies)
{
	double parts = ratio(iotally_histogram_count(latencies->below),
			     iotally_histogram_count(latencies->above));

	if (parts > MIN_FAN_OUT)
		return histogram_percentile(latencies->below, 100 * parts / (parts + 1));
	return histogram_mean(latencies->below);
}

static void clear(const struct latencies *latencies)
{
	iotally_histogram_clear(latencies->above);
	iotally_histogram_clear(latencies->below);
}

/* The time that the I/Os of one operation spent below the first of @disks. */
static double total_below(const struct iotally_device **disks, const struct usage *usage,
			  enum operation op, const struct latencies *latencies)
{
	double total_ns = 0, unmatched, mean_ns;

	clear(latencies);
	for (size_t i = 0; disks[i]; i++)
		add_latency(latencies, disks[0], disks[i], WHOLE_DEVICE, op);
	unmatched = iotally_histogram_count(latencies->above);
	mean_ns = fmax(histogram_mean(latencies->below), 0);

	while (unmatched && usage->path) {
		const char *path = usage->path;
		double count;

		clear(latencies);
		for (; usage->path && !strcmp(usage->path, path); usage++)
			add_latency(latencies, disks[0], usage->device, usage->scope, op);
		count = iotally_histogram_count(latencies->above);
		if (count && iotally_histogram_count(latencies->below)) {
			total_ns += count * time_below(latencies);
			unmatched -= count;
		}
	}
	/* Such as the writes that dm-crypt passes on as the root's. */
	return total_ns + fmax(unmatched, 0) * mean_ns;
}

static double added(const struct subject *of, const struct column *column __maybe_unused)
{
	struct latencies latencies = { must(iotally_histogram_new()), must(iotally_histogram_new()) };
	double count, added_ns;
	const struct iotally_device **disks;
	struct usage *usages = NULL;
	size_t nr_lower = 0;

	while (iotally_device_lower(of->device, nr_lower))
		nr_lower++;
	disks = allocated(calloc(nr_lower + 2, sizeof(*disks)));
	disks[0] = of->device;
	for (size_t i = 0; i < nr_lower; i++)
		disks[i + 1] = iotally_device_lower(of->device, i);

	for (enum operation op = 0; op < NR_OPERATIONS; op++)
		add_latency(&latencies, of->device, of->device, WHOLE_DEVICE, op);
	count = iotally_histogram_count(latencies.above);
	added_ns = iotally_histogram_sum(latencies.above);
	if (count && nr_lower)
		usages = list_usages(disks);
	for (enum operation op = 0; usages && op < NR_OPERATIONS; op++)
		added_ns -= total_below(disks, usages, op, &latencies);
	for (size_t i = 0; disks[i]; i++)
		if (!iotally_device_is_enabled(disks[i]))
			count = 0;

	iotally_histogram_free(latencies.above);
	iotally_histogram_free(latencies.below);
	free(usages);
	free(disks);
	return ratio(fmax(added_ns, 0), count);
}

const struct column disk_added_column = {
	"adds", added, ALL, 0, FORMAT_TIME, 6, "The part of lat that is not spent on the disks below"
};
