// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target: read any bytes as a recording, and use all that comes of it. */
#undef NDEBUG
#include <assert.h>
#include <iotally.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use_histogram(const struct iotally_histogram *histogram,
			  const struct iotally_field *field)
{
	int lowest = iotally_histogram_lowest(histogram);
	int highest = iotally_histogram_highest(histogram);
	uint64_t median = iotally_histogram_percentile(histogram, 50);

	assert((lowest > highest) == !iotally_histogram_count(histogram));
	if (lowest > highest)
		return;
	assert(lowest >= iotally_field_first_bucket(field));
	assert(highest <= iotally_field_last_bucket(field));
	assert(median >= iotally_field_edge(field, lowest - 1));
	assert(median <= iotally_histogram_percentile(histogram, 100));
	assert(median <= iotally_field_edge(field, highest));
}

static void use_children(const struct iotally_device *device, enum iotally_scope scope,
			 struct iotally_histogram *histogram)
{
	const struct iotally_source *source = iotally_device_source(device);
	const struct iotally_child *child;
	const struct iotally_field *field;
	uint64_t value;

	for (size_t i = 0; (child = iotally_scope_child(device, scope, i)); i++) {
		bool idle = iotally_scope_is_idle(device, scope, i);

		assert(*iotally_child_name(child));
		for (size_t j = 0; (field = iotally_source_scope_field(source, scope, j)); j++) {
			assert(iotally_scope_value(device, i, field, &value) || !value);
			assert(!idle || !value || iotally_field_is_shared(field));
			iotally_histogram_clear(histogram);
			if (iotally_histogram_add_scope(histogram, device, i, field))
				use_histogram(histogram, field);
		}
	}
}

static void use_device(const struct iotally_device *device, struct iotally_histogram *histogram)
{
	const struct iotally_source *source = iotally_device_source(device);
	const struct iotally_field *field;
	const char *key;
	uint64_t value;

	assert(!strcmp(iotally_device_attr(device, "name"), iotally_device_name(device)));
	for (size_t i = 0; (key = iotally_device_attr_key(device, i)); i++)
		assert(iotally_device_attr(device, key));
	assert(iotally_device_lower(device, 0) != device);
	iotally_device_dm_name(device);
	iotally_device_is_idle(device);
	use_children(device, IOTALLY_SCOPE_PARTITION, histogram);
	use_children(device, IOTALLY_SCOPE_CGROUP, histogram);

	for (size_t i = 0; (field = iotally_source_field(source, i)); i++) {
		assert(iotally_source_find(source, iotally_field_scope(field),
					   iotally_field_name(field)) == field);
		assert(iotally_field_scope(field) <= IOTALLY_SCOPE_QUEUE);
		assert(!iotally_field_family(field) == !iotally_field_label_value(field));
		assert(iotally_device_value(device, field, &value) || !value);
		iotally_histogram_clear(histogram);
		if (iotally_histogram_add(histogram, device, field) ||
		    iotally_histogram_add_queue(histogram, device, 1, field))
			use_histogram(histogram, field);
	}
}

static void use_slow_log(const struct iotally_snapshot *snapshot)
{
	struct iotally_selection *selection = iotally_selection_new();
	const struct iotally_slow_io *io;
	uint64_t seq, last = 0;

	iotally_selection_add(selection, "*a");
	iotally_selection_add_cgroup(selection, "d*");
	for (size_t i = 0; (io = iotally_snapshot_slow_io(snapshot, i)); i++, last = seq) {
		assert(iotally_slow_io_value(io, "seq", &seq) && seq > last);
		assert(iotally_slow_io_attr(io, "device") && iotally_slow_io_attr(io, "op"));
		iotally_slow_io_attr(io, "dm_name");
		iotally_selection_matches_slow_io(selection, io);
	}
	assert(!last || (iotally_snapshot_slow_value(snapshot, "logged", &seq) && seq >= last));
	iotally_selection_free(selection);
}

static struct iotally_snapshot *use(struct iotally_snapshot *snapshot)
{
	struct iotally_histogram *histogram = iotally_histogram_new();
	const struct iotally_device *device;

	for (size_t i = 0; (device = iotally_snapshot_device(snapshot, i)); i++) {
		assert(iotally_snapshot_find(snapshot, iotally_device_name(device)));
		use_device(device, histogram);
	}
	iotally_histogram_free(histogram);
	if (iotally_snapshot_slow_io(snapshot, 0))
		use_slow_log(snapshot);
	return snapshot;
}

/* Add the window between two snapshots to *@total, if they are in order. */
static void accumulate(struct iotally_snapshot **total, const struct iotally_snapshot *earlier,
		       const struct iotally_snapshot *later)
{
	struct iotally_snapshot *window = iotally_window_between(earlier, later), *sum;

	if (!window)
		return;
	sum = use(iotally_window_sum(*total ?: window, use(window)));
	iotally_snapshot_free(window);
	iotally_snapshot_free(*total);
	*total = sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct iotally_snapshot *previous = NULL, *total = NULL, *snapshot;
	int fd = memfd_create("input", 0), ret;
	struct iotally_reader *reader = iotally_reader_new(fd, "input");

	assert(pwrite(fd, data, size, 0) == (ssize_t)size);
	while ((ret = iotally_reader_next(reader, &snapshot)) > 0) {
		iotally_snapshot_free(use(iotally_window_since_reset(use(snapshot))));
		if (previous)
			accumulate(&total, previous, snapshot);
		iotally_snapshot_free(previous);
		previous = snapshot;
	}
	assert(ret ? !strncmp(iotally_error(), "input", strlen("input")) : !!previous);

	iotally_snapshot_free(previous);
	iotally_snapshot_free(total);
	iotally_reader_free(reader);
	close(fd);
	return 0;
}
