// SPDX-License-Identifier: GPL-2.0
/* The slow log of a snapshot. */
#include <stdlib.h>
#include <string.h>

#include "lib/base/words.h"

int iot_slow_append(struct iotally_snapshot *snapshot, const struct iotally_slow_io *record)
{
	struct iot_slow_log *log = &snapshot->slow;
	struct iotally_slow_io *ios = iot_grow(log->ios, log->count, sizeof(*ios)), io = *record;

	if (!ios)
		return -1;
	log->ios = ios;
	io.snapshot = snapshot;
	io.attrs = iot_memdup(&snapshot->arena, record->attrs, record->attrs_size);
	if (!io.attrs)
		return -1;
	ios[log->count++] = io;
	return 0;
}

int iot_slow_take(struct iotally_snapshot *snapshot, uint64_t after)
{
	struct iotally_snapshot *file = iot_read_slow_log(snapshot->load, after);
	struct iot_slow_log *log = &snapshot->slow;
	int ret;

	if (!file)
		return -1;
	log->logged = file->slow.logged;
	log->attrs_size = file->slow.attrs_size;
	log->attrs = iot_memdup(&snapshot->arena, file->slow.attrs, log->attrs_size);
	ret = log->attrs ? 0 : -1;
	for (size_t i = 0; !ret && i < file->slow.count; i++)
		ret = iot_slow_append(snapshot, &file->slow.ios[i]);
	iotally_snapshot_free(file);
	return ret;
}

struct iotally_snapshot *iotally_snapshot_take_slow(void)
{
	struct iotally_snapshot *snapshot = iotally_snapshot_take();

	if (!snapshot || !iot_slow_take(snapshot, 0))
		return snapshot;
	iotally_snapshot_free(snapshot);
	return NULL;
}

static bool find_number(const char *pairs, size_t size, const char *key, uint64_t *value)
{
	const char *text = pairs ? iot_find_pair(pairs, size, key) : NULL;

	*value = 0;
	return text && !iot_parse_number(key, text, value);
}

bool iotally_snapshot_slow_value(const struct iotally_snapshot *snapshot, const char *key,
				 uint64_t *value)
{
	return find_number(snapshot->slow.attrs, snapshot->slow.attrs_size, key, value);
}

const struct iotally_slow_io *iotally_snapshot_slow_io(const struct iotally_snapshot *snapshot,
						       size_t index)
{
	const struct iot_slow_log *log = &snapshot->slow;

	return index < log->count ? &log->ios[log->count - 1 - index] : NULL;
}

bool iotally_slow_io_value(const struct iotally_slow_io *io, const char *key, uint64_t *value)
{
	return find_number(io->attrs, io->attrs_size, key, value);
}

static int compare_ids(const void *id, const void *device)
{
	uint64_t a = *(const uint64_t *)id, b = (*(const struct iotally_device *const *)device)->id;

	return (a > b) - (a < b);
}

const struct iotally_device *iot_device_by_id(const struct iotally_snapshot *snapshot, uint64_t id)
{
	struct iotally_device **found = !snapshot->nr_devices ? NULL :
		bsearch(&id, snapshot->devices, snapshot->nr_devices, sizeof(*found), compare_ids);

	return found ? *found : NULL;
}

const struct iotally_device *iotally_slow_io_device(const struct iotally_slow_io *io)
{
	return iot_device_by_id(io->snapshot, io->id);
}

const char *iotally_slow_io_attr(const struct iotally_slow_io *io, const char *key)
{
	const struct iotally_device *device = strcmp(key, "dm_name") ? NULL : iotally_slow_io_device(io);

	return device ? iotally_device_dm_name(device) : iot_find_pair(io->attrs, io->attrs_size, key);
}

/* Another disk may have the name of one that is gone, so sysfs must not be asked about it. */
static bool matches_removed(const struct iotally_selection *selection, const struct iotally_slow_io *io)
{
	static const struct iotally_source source = { .name = DISK_SOURCE };
	struct iotally_snapshot not_live = { .load = io->snapshot->load };
	struct iotally_device device = {
		.snapshot = &not_live,
		.source = &source,
		.attrs = io->attrs,
		.attrs_size = io->attrs_size,
		.name = iotally_slow_io_attr(io, "device"),
		.id = io->id,
	};

	return iotally_selection_matches(selection, &device);
}

bool iot_slow_matches(const struct iotally_selection *selection, const struct iotally_slow_io *io,
		      const struct iotally_device *device)
{
	return (device ? iotally_selection_matches(selection, device) : matches_removed(selection, io)) &&
	       iotally_selection_matches_cgroup(selection, iotally_slow_io_attr(io, "cgroup") ?: "");
}

bool iotally_selection_matches_slow_io(const struct iotally_selection *selection,
				       const struct iotally_slow_io *io)
{
	return iot_slow_matches(selection, io, iotally_slow_io_device(io));
}
